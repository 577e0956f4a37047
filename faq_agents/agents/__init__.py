"""Rules as agents, and agents trained in an environment."""
