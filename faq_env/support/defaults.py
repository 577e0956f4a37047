"""The settings of a run that is given no others. They are here so that `faq --help` need not load Numba."""

Q_LEVEL = "neutral"
STEPS = 500_000
RUNS = 16
RECORDS = 101
