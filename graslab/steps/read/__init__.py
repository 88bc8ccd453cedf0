"""Readers: from a decoded file to a small array with known axes."""
