"""Building trials from a protocol, and computing statistics from their distances."""
