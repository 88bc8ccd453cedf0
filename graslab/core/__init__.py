"""Selecting, fitting and scoring classifiers. Like `steps`, it works on arrays alone."""
