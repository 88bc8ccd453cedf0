"""Downloading files, and finding pretrained models."""
