"""Classifiers: from a labelled gallery to scores for probes."""
