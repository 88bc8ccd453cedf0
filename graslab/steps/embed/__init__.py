"""Embeddings, which turn a sample's array into a point that a classifier can compare."""
