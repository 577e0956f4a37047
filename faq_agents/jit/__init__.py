"""Compiling with Numba. Only this folder uses what is private to it."""
