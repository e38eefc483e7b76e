"""Executes the IR."""
