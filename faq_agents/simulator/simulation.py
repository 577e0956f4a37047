"""Many runs of the same learners, in compiled code."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from faq_agents.identity.stored import check_same_rules
from faq_agents.jit.threads import thread_count
from faq_agents.recordings.checkpoint import GENERATOR_WORDS, Checkpoint, count_shape
from faq_agents.recordings.recording import Recording, checked_recording
from faq_agents.rules.base import Rules, rules_for_game
from faq_agents.runs.beginnings import Beginnings
from faq_agents.runs.seeds import Seed, whole_seed
from faq_agents.runs.starts import Starts
from faq_agents.runs.steps import Records, Steps, record_steps, stable_rounds, usual_records
from faq_agents.simulator.collectors import EveryRun, MeanAndSpread
from faq_agents.simulator.legs import Interrupted, Legs
from faq_env.formats.loading import GameLike, load_game
from faq_env.support import defaults
from faq_env.support.checks import true_or_false, whole_number
from faq_env.support.machine import check_ram
from faq_env.support.progress import Progress


def simulate(
    game: GameLike,
    rules: Rules,
    starts: Starts = None,
    q_level: float | str = defaults.Q_LEVEL,
    steps: int = defaults.STEPS,
    runs: int = defaults.RUNS,
    records: Records | None = None,
    seed: Seed = None,
    threads: int | None = None,
    *,
    q_init: Sequence[ArrayLike | None] | None = None,
    count_play: bool = False,
    keep_runs: bool = True,
    until_stable: int | None = None,
    progress: Progress | None = None,
) -> Recording:
    """Run independent learners `runs` times from each start, as `train` would, but far faster.

    `rules` is one rule for all players, or one each. `initial_q_values` explains `starts`, `q_level` and
    `q_init`, and `q_level="random"` draws each run's own. `records` is a count or a list of steps: by default
    101, or fewer for large tables. `count_play` counts the joint actions played. `keep_runs=False` keeps only
    the mean and spread of each start's runs. `until_stable` stops a run once no best action has changed for
    that many rounds. `progress` is called now and then with the share of the work that is done.

    On one type of processor, a run's bits depend only on `seed` and its place (start, run). Ctrl-C raises
    `Interrupted`, which holds what has been learnt.

    >>> from faq_agents import FAQ
    >>> recording = simulate("matching_pennies", FAQ(), starts=[(0.2, 0.8)], steps=1000, runs=4, seed=0)
    >>> recording.policies[0].shape  # (start, run, record, action)
    (1, 4, 101, 2)
    """
    game = load_game(game)
    rules, runs, seed = rules_for_game(rules, game), whole_number("runs", runs, least=1), whole_seed(seed)
    if game.has_states:  # Asked at once, as even the first Q-values of a large table take long to make.
        entries = game.policy_size * (runs if keep_runs else 1)
        check_ram(4 * entries, f"even the tables of {runs:,} runs", "use fewer runs or a shorter memory")
    beginnings = Beginnings(game, rules, starts, q_level, q_init, runs, seed)
    if until_stable is not None:
        until_stable = stable_rounds(until_stable)
    if records is None:
        records = usual_records(game, beginnings.starts * (runs if keep_runs else 1))
    recorded = _recorded_steps(steps, records, 0, until_stable)
    cells = math.prod(count_shape(game)) if true_or_false("count_play", count_play) else 0
    collector = (EveryRun if true_or_false("keep_runs", keep_runs) else MeanAndSpread)(
        game, rules, beginnings.starts, runs, recorded, int(steps), cells, until_stable, seed
    )

    def begin(batch: slice) -> Checkpoint:
        wanted = range(batch.start, batch.stop)
        generators, counts = (
            beginnings.generators(wanted, GENERATOR_WORDS),
            np.zeros((len(wanted), cells), np.int64),
        )
        return Checkpoint(0, beginnings.slots(wanted), generators, counts, beginnings.game_states(wanted))

    return Legs(collector, begin, 0, thread_count(threads)).play(progress)


def resume(
    recording: Recording,
    steps: int | None = None,
    records: Records | None = None,
    threads: int | None = None,
    *,
    rules: Rules | None = None,
    progress: Progress | None = None,
) -> Recording:
    """Go on from a recording of `simulate` for `steps` more rounds, exactly as if it had not stopped.

    The result holds the old records and the new. A list of `records` counts from the very beginning. Without
    `steps`, it finishes runs that were interrupted. A file holds no code, so pass a rule of your own again as
    `rules`.

    >>> from faq_agents import FAQ
    >>> resume(simulate("stag_hunt", FAQ(), steps=100, records=2), steps=50, records=3).steps
    array([  0, 100, 125, 150])
    """
    checkpoint = checked_recording("recording", recording).last_checkpoint(made_by="simulate")
    game, first, plan = recording.game, checkpoint.step, recording.plan
    rules = check_same_rules(recording.rules or (), None if rules is None else rules_for_game(rules, game))
    if steps is None:
        if plan is None:
            raise ValueError("these runs were not interrupted, so say how many more steps to play")
        steps = plan.last_step - first
        if records is None:
            records = plan.records[plan.records >= first].tolist() or [plan.last_step]
    if records is None:
        records = usual_records(game, recording.starts * recording.runs)
    until_stable = recording.stops.until_stable if recording.stops else None
    recorded = _recorded_steps(steps, records, first, until_stable)
    collector = EveryRun(
        *(game, rules, recording.starts, recording.runs, recorded, first + int(steps)),
        *(checkpoint.counts.shape[1], until_stable, whole_seed(recording.seed)),
    )
    collector.repeat_last_records(recording)
    try:
        return recording.followed_by(
            Legs(collector, checkpoint.of_runs, first, thread_count(threads)).play(progress)
        )
    except Interrupted as interrupted:
        raise Interrupted(recording.followed_by(interrupted.recording)) from None


def _recorded_steps(steps: int, records: Records, after: int, until_stable: int | None) -> Steps:
    """Runs that stop are always recorded at the last step, which then shows where each one stopped."""
    recorded = record_steps(steps, records, after)
    return recorded if until_stable is None else np.union1d(recorded, [after + int(steps)])
