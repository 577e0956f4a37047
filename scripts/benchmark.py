"""Time everything that users call, each beside its fastest peer in the same run: `make benchmark`.

Name sections to run only those, as in `python scripts/benchmark.py simulation interfaces`.
"""

import importlib
import sys

from faq_env.support.checks import one_of

SECTIONS = ("simulation", "collusion", "equations", "interfaces", "growth", "processes", "explorer")

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        importlib.import_module(f"benchmarks.{one_of('section', section, SECTIONS)}").main()
