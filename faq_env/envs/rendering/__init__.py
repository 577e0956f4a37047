"""The last round, as text or as a picture."""
