"""Classifiers, which score probes against a labelled gallery."""
