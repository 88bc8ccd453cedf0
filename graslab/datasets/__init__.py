"""The known data sets. Each lists its samples as a table of paths, labels and attributes."""
