"""The indexers, which list a user's samples in a table. Each reads one layout of data."""
