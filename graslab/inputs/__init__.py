"""Reading users' data: from a path or arrays to an index, a gallery and validated samples."""
