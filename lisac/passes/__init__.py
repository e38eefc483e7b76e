"""Passes that take valid IR and return valid IR."""
