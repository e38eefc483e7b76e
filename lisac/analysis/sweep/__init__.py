"""Properties answered at many values of the constants."""
