"""Where a model stands still, and whether it is stable there."""
