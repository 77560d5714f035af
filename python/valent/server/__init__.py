"""`valent serve`: a model behind HTTP, with dynamic batching."""
