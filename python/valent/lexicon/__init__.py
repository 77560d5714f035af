"""Word lists, and the rules that weigh each word in its context."""
