"""Generated faces, movements and objects, which stand in for the real data sets."""
