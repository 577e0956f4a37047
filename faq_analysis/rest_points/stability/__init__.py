"""Whether paths that start near a rest point go to it."""
