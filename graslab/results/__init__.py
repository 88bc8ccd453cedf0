"""Writing and reading result folders, each of which holds the record and tables of one run."""
