"""The other players of a Gymnasium environment."""
