"""Where runs end: which of them have settled, and at which policies."""
