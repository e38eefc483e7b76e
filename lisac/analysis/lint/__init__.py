"""Findings from the source and from the explored model. docs/lint.md explains each code."""
