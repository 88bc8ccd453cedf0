"""Proposing a path pattern for a folder that comes without one. No indexer imports this."""
