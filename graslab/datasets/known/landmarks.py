"""Where the mean face's eyes and mouth lie in each cropped data set, as fractions of the crop."""

YALE_LANDMARKS = ((0.195, 0.245), (0.805, 0.245), (0.50, 0.78))
PIE_LANDMARKS = ((0.26, 0.24), (0.76, 0.20), (0.53, 0.72))
