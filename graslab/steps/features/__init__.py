"""Features steps, which transform a sample's array into another array."""
