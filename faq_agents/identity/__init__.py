"""Which rule is this? Rules as plain data, and digests of their code."""
