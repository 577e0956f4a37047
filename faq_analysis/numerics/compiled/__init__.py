"""Solving a compiled equation without Python: on every core and on the vector lanes."""
