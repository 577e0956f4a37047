"""The roots of x = softmax(u / τ), at which several models rest."""
