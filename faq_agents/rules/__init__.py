"""Learning rules: their parameters and their arithmetic."""
