"""Fits new models to labelled text."""
