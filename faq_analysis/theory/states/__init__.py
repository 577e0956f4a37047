"""Theory for games with states."""
