"""Many copies of one agent, stepped together in a vector environment."""
