"""Embeddings: from an array to a point."""
