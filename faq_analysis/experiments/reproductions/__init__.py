"""The experiments that `faq reproduce` repeats. registry.py lists them."""
