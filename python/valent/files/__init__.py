"""Scoring files: reading tables in batches, and writing them back with results."""
