"""Image and video processing on plain arrays: registration, filters, features and tracking."""
