"""An experiment without states, written out as a command and as Python that run it again."""
