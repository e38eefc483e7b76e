"""Compile, verify and run LISA agent programs."""
