"""The flow that best explains a recording, and how well the data fix it."""
