"""Analyses that explain a program in its own sentences."""
