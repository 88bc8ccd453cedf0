"""The known data sets: a module each, with its indexer, addresses, citation and stand-in."""
