"""Downloading files, and finding pretrained ones."""
