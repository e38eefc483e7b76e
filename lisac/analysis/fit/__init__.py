"""Annotations estimated from the logs of real runs."""
