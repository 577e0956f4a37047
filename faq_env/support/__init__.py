"""What all three packages share: checks, files, text and array types."""
