"""Features: from an array to an array."""
