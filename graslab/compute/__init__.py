"""Planning a study, and computing its scores through the cache and the workers."""
