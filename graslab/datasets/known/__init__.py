"""The known data sets: a module for each, with its indexer, URLs, citation and synthetic data."""
