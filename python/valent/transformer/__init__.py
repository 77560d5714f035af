"""Transformer classifiers: reading checkpoints, and the backends that run them."""
