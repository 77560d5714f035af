"""`valent bench`: what this machine can do, beside the peers that are installed."""
