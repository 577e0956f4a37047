"""An experiment written out, as a command and as Python that run it again."""
