"""The mean field as solvers see it: coordinates for each kind of player, and their equation."""
