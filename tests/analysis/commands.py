"""Running `faq` in the test's own process."""

import shlex

from faq_analysis.cli import main


def faq(line):
    return main(shlex.split(line))
