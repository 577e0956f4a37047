"""Games: their tables, their families and the catalogue."""
