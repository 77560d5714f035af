"""One HTML page, and its tables, about a file of texts."""
