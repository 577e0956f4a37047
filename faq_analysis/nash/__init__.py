"""The Nash equilibria of any game. They lie above the rest points, which lead to one as play cools."""
