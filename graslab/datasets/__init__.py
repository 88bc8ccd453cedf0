"""The known data sets. Each lists its samples: a table of path, label and attributes."""
