"""Estimates from many runs, in machine code made from the IR."""
