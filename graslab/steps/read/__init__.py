"""Readers, which turn a decoded file into a small array with known axes."""
