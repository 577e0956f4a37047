"""Games with parameters."""
