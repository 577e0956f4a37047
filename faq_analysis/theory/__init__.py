"""The models of learning: flows and the mean field."""
