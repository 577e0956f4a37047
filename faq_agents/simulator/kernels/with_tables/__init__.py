"""The loop for players that keep tables: in games with states, with batches, or until runs are stable."""
