"""Searches for the rest points of mean fields that no closed form covers."""
