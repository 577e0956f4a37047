"""Recordings as pandas tables, in whatever layout a program logged them."""
