"""Answers to properties."""
