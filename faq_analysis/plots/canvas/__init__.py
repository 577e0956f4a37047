"""What the figures draw on, and the look that they share."""
