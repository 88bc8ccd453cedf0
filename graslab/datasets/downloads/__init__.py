"""Downloading data sets and pretrained files."""
