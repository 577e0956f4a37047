"""Numbers that are taken from recordings."""
