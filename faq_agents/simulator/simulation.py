"""Many runs of the same learners, in compiled code."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from faq_agents.identity.stored import check_same_rules
from faq_agents.jit.threads import run_jobs, thread_count
from faq_agents.recordings.checkpoint import Checkpoint
from faq_agents.recordings.recording import Recording, checked_recording
from faq_agents.rules.base import Rules, rules_for_payoffs
from faq_agents.runs.seeds import Seed, generator_states, whole_seed
from faq_agents.runs.starts import Starts, initial_slots
from faq_agents.runs.steps import Records, record_steps
from faq_agents.simulator.blocks import Batch, block_width
from faq_agents.simulator.collectors import Collector, EveryRun, MeanAndSpread
from faq_agents.simulator.seats import Seats
from faq_env.formats.loading import GameLike, load_stateless_game
from faq_env.support import defaults
from faq_env.support.checks import true_or_false, whole_number
from faq_env.support.progress import Progress


def simulate(
    game: GameLike,
    rules: Rules,
    starts: Starts = None,
    q_level: float | str = defaults.Q_LEVEL,
    steps: int = defaults.STEPS,
    runs: int = defaults.RUNS,
    records: Records = defaults.RECORDS,
    seed: Seed = None,
    threads: int | None = None,
    *,
    q_init: Sequence[ArrayLike] | None = None,
    count_play: bool = False,
    keep_runs: bool = True,
    progress: Progress | None = None,
) -> Recording:
    """Run independent learners `runs` times from each start, as `train` would, but far faster.

    `rules` is one rule for all players, or one each. `initial_q_values` explains `starts`, `q_level` and
    `q_init`. `count_play` counts the joint actions played. `keep_runs=False` keeps only the mean and
    spread of each start's runs. `progress` is called now and then with the share of the work that is
    done. On one type of processor, a run's bits depend only on `seed` and its place (start, run).

    >>> from faq_agents import FAQ
    >>> recording = simulate("matching_pennies", FAQ(), starts=[(0.2, 0.8)], steps=1000, runs=4, seed=0)
    >>> recording.policies[0].shape  # (start, run, record, action)
    (1, 4, 101, 2)
    """
    game = load_stateless_game(game)
    rules = rules_for_payoffs(rules, game.payoffs)
    initial = initial_slots(game, rules, starts, q_level, q_init)
    recorded = record_steps(steps, records)
    runs = whole_number("runs", runs, least=1)
    seed = whole_seed(seed)
    cells = math.prod(game.shape) if true_or_false("count_play", count_play) else 0
    collector = (EveryRun if true_or_false("keep_runs", keep_runs) else MeanAndSpread)(
        game, rules, len(initial[0][rules[0].slots[0]]), runs, recorded, int(steps), cells
    )

    def begin(wanted: slice) -> Checkpoint:
        start_of_run = np.arange(wanted.start, wanted.stop) // runs
        slots = tuple({name: values[start_of_run] for name, values in each.items()} for each in initial)
        generators = generator_states(seed, runs, range(wanted.start, wanted.stop))
        return Checkpoint(0, slots, generators, np.zeros((len(generators), cells), np.int64))

    return dataclasses.replace(_play(collector, begin, threads, progress), seed=seed)


def resume(
    recording: Recording,
    steps: int,
    records: Records = defaults.RECORDS,
    threads: int | None = None,
    *,
    rules: Rules | None = None,
    progress: Progress | None = None,
) -> Recording:
    """Go on from a recording of `simulate` for `steps` more rounds, exactly as if it had not stopped.

    The result holds the old records and the new. A list of `records` counts from the very beginning.
    A file holds no code, so pass a rule of your own again as `rules`.

    >>> from faq_agents import FAQ
    >>> resume(simulate("stag_hunt", FAQ(), steps=100, records=2), steps=50, records=3).steps
    array([  0, 100, 125, 150])
    """
    checkpoint = checked_recording("recording", recording).last_checkpoint(made_by="simulate")
    given = None if rules is None else rules_for_payoffs(rules, recording.game.payoffs)
    rules = check_same_rules(recording.rules or (), given)
    recorded = record_steps(steps, records, after=checkpoint.step)
    last, cells = checkpoint.step + int(steps), checkpoint.counts.shape[1]
    collector = EveryRun(recording.game, rules, recording.starts, recording.runs, recorded, last, cells)
    return recording.followed_by(_play(collector, checkpoint.of_runs, threads, progress))


def _play(
    collector: Collector,
    begin: Callable[[slice], Checkpoint],
    threads: int | None,
    progress: Progress | None,
) -> Recording:
    threads = thread_count(threads)
    batches = collector.batches(threads)
    seats = Seats(collector.game, collector.rules, block_width(batches[0].stop))

    def play(runs: slice) -> Iterator[float]:
        batch = Batch(seats, begin(runs))
        share_per_step = batch.runs / batches[-1].stop / max(collector.last_step - batch.step, 1)
        for stretch in batch.play(collector.steps, collector.last_step):
            collector.add(runs, stretch)
            yield stretch.steps * share_per_step
        collector.finish(runs, batch)

    run_jobs([play(runs) for runs in batches], threads, progress)
    return collector.recording()
