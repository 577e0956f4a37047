"""One experiment: its settings, its results and the folder that holds them."""
