"""Solving differential equations, whatever they describe."""
