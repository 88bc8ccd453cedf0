"""The layouts in which users keep their own data."""
