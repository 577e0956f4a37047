"""Reading a rule's NumPy code by running it on stand-ins, and writing it out again as plain loops."""
