"""`faq learners`."""

from typing import Annotated

from typer import Argument

from faq_env.support.text import aligned


def learners(
    learner: Annotated[str | None, Argument(metavar="LEARNER", help="A name, or MODULE:CLASS.")] = None,
) -> None:
    """List the learners, with their options and defaults."""
    from faq_agents.rules.registry import LEARNERS
    from faq_analysis.cli.rule_options import parse_learners
    from faq_analysis.experiments.learners import default_parameters

    names = learner or ",".join(LEARNERS)
    rows = []
    for name, rule_class in zip(names.split(","), parse_learners(names), strict=True):
        options = [
            "--" + parameter.replace("_", "-") + ("" if default is None else f" {default}")
            for parameter, default in default_parameters(rule_class).items()
        ]
        rows.append([name, "  ".join(options)])
    print(aligned(rows))
