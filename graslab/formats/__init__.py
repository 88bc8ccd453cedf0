"""Readers that turn the bytes of a file into arrays, tables and text."""
