"""Runs the benchmarks, and writes their results into the docs."""
