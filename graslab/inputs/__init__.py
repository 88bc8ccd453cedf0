"""Users' data: from a path or arrays to an index, a gallery and samples that conform to it."""
