"""What sets a run up: its start, its seed and the steps that it records."""
