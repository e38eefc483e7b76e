"""Drawings of a program and of its states."""
