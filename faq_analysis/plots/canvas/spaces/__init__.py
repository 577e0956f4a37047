"""The spaces in which a joint policy is a point."""
