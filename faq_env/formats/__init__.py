"""Game files. Each format has `parse(text, name)` and, if we write it too, `lines(game)`."""
