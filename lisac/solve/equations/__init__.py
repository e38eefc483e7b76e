"""Solving for unbounded values, one strongly connected component after another."""
