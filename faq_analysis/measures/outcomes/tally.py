"""The ends that runs reached, and how often."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from faq_agents import Recording
from faq_agents.recordings.recording import checked_recording
from faq_analysis.dynamics.attraction import UNSETTLED
from faq_analysis.listing import counted, in_order, player_headings, policy_cells, report
from faq_analysis.measures.outcomes.payoffs import MOST_PRINTED, is_pareto_optimal, rewards_and_regret
from faq_analysis.measures.outcomes.settling import Settling
from faq_analysis.measures.outcomes.stretches import WANTED_RECORDS, Stretches
from faq_env.support.arrays import Floats, Indices, PerPlayer
from faq_env.support.checks import number_in
from faq_env.support.layout import Layout

TOLERANCE = 0.05
FEWEST_RECORDS = 3
START_COLUMNS = ("settled_share", "outcome_count", "commonest_share", "pareto_share")


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes:
    """Where a recording's runs ended, commonest first.

    `table` has a row per outcome: share, share_error, reward_0, …, regret and pareto_optimal. `policies[p]`
    is (outcome, action). `labels` is (start, run), and holds each run's row, or −1 if it has not settled.
    """

    recording: Recording
    table: pd.DataFrame
    policies: PerPlayer
    labels: Indices
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.table)

    @property
    def unsettled(self) -> float:
        """The share of the runs that still move or circle."""
        return float((self.labels == UNSETTLED).mean())

    def by_start(self) -> pd.DataFrame:
        """For each start: the share that settled, its outcomes, and the commonest and optimal shares."""
        start, _, counts = _counts(self.labels)
        runs, commonest = self.labels.shape[1], np.zeros(len(self.labels))
        np.maximum.at(commonest, start, counts)
        columns = (
            (self.labels != UNSETTLED).mean(axis=1),
            np.bincount(start, minlength=len(self.labels)),
            commonest / runs,
            np.append(self.table.pareto_optimal, False)[self.labels].mean(axis=1),
        )
        return pd.DataFrame(dict(zip(START_COLUMNS, columns, strict=True))).rename_axis("start")

    def to_frame(self) -> pd.DataFrame:
        """The table, with a column for each probability: `policy_0_1` is that of player 0's action 1."""
        probabilities = {
            f"policy_{player}_{action}": column
            for player, policy in enumerate(self.policies)
            for action, column in enumerate(policy.T)
        }
        return self.table.join(pd.DataFrame(probabilities, self.table.index)).reset_index()

    def __repr__(self) -> str:
        game = self.recording.game
        digits = 3 - math.floor(math.log10(np.ptp(game.payoffs) or 1))
        rows = [[*player_headings(self.policies), "share", "rewards", "regret", "Pareto optimal"]]
        for index, (share, error, *rewards, regret, optimal) in enumerate(
            self.table.to_numpy()[:MOST_PRINTED]
        ):
            policies = tuple(policy[index].round(3) for policy in self.policies)
            earned = f"({', '.join(f'{round(reward, digits) + 0:g}' for reward in rewards)})"
            cells = (
                f"{share:.4f} ± {error:.4f}",
                earned,
                f"{round(regret, digits):g}",
                "yes" if optimal else "no",
            )
            rows.append([*policy_cells(policies, game.actions), *cells])
        notes = []
        if rare := self.table.share.tolist()[MOST_PRINTED:]:
            notes.append(f"A share of {sum(rare):.4f} is at {counted(len(rare), 'rarer outcome')}.")
        if self.unsettled:
            notes.append(f"A share of {self.unsettled:.4f} has not settled.")
        title = f"{counted(len(self), 'outcome')} of {counted(self.labels.size, 'run')}"
        return report(title, rows, [*notes, *self.notes])


def outcomes(recording: Recording, *, tolerance: float = TOLERANCE) -> Outcomes:
    """Where the runs ended. One that still moves or circles is unsettled, and is given to no outcome.

    Ends whose probabilities differ by less than `tolerance`, or by less than their noise, are one.

    >>> from faq_agents import FAQ, simulate
    >>> recording = simulate("stag_hunt", FAQ(), starts=[(0.9, 0.9), (0.2, 0.3), (0.5, 0.5)], seed=0)
    >>> outcomes(recording).table.share.round(2).tolist()  # hare, stag
    [0.67, 0.33]
    """
    game, tolerance = (
        checked_recording("recording", recording).game,
        number_in("tolerance", tolerance, "(0, 0.5)"),
    )
    if recording.spread:
        raise ValueError(
            "outcomes needs each run, but this recording has only their mean: use keep_runs=True"
        )
    layout, shape = Layout(game.shape), (recording.starts, recording.runs)
    labels, places = np.full(shape, UNSETTLED), np.empty((0, layout.size))
    if len(recording.steps) >= FEWEST_RECORDS:
        labels, places = _commonest_first(*Settling(recording, tolerance).ends())
    labels, policies = labels.reshape(shape), layout.split(places)

    rewards, regret = rewards_and_regret(game, policies)
    shares, errors = _shares(labels, len(places))
    columns = {
        "share": shares,
        "share_error": errors,
        **{f"reward_{player}": earned for player, earned in enumerate(rewards)},
        "regret": regret,
        "pareto_optimal": is_pareto_optimal(game, policies),
    }
    table = pd.DataFrame(columns).rename_axis("outcome")
    return Outcomes(recording, table, policies, labels, _notes(recording, labels, places, tolerance))


def _commonest_first(labels: Indices, places: Floats) -> tuple[Indices, Floats]:
    counts = np.bincount(labels + 1, minlength=len(places) + 1)[1:]
    by_place = np.array(in_order(places), np.intp)
    order = by_place[np.argsort(-counts[by_place], kind="stable")][: np.count_nonzero(counts)]
    ranks = np.full(len(places) + 1, UNSETTLED)
    ranks[order] = np.arange(len(order))
    return ranks[labels], places[order]


def _counts(labels: Indices) -> tuple[Indices, Indices, Indices]:
    """Each pair of a start and an outcome that occurs, and its number of runs."""
    start, run = np.nonzero(labels != UNSETTLED)
    pairs, counts = np.unique(start * labels.size + labels[start, run], return_counts=True)
    return pairs // labels.size, pairs % labels.size, counts


def _shares(labels: Indices, count: int) -> tuple[Floats, Floats]:
    """The starts are given, so only the chance within each is error. With one run each, all of it may be."""
    starts, runs = labels.shape
    _, outcome, counts = _counts(labels)
    shares, within = np.bincount(outcome, counts, count) / labels.size, counts / runs
    variance = shares * (1 - shares)
    if runs > 1 and starts > 1:
        variance = np.bincount(outcome, within * (1 - within), count) / starts * runs / (runs - 1)
    return shares, np.sqrt(variance / labels.size)


def _notes(recording: Recording, labels: Indices, places: Floats, tolerance: float) -> tuple[str, ...]:
    notes, steps = [], recording.steps
    if len(steps) < FEWEST_RECORDS:
        notes.append(f"It takes at least {FEWEST_RECORDS} records to see a run settle.")
    elif (labels == UNSETTLED).any() and len(Stretches.of(steps).half) < WANTED_RECORDS / 2:
        notes.append("Few records lie late in the runs. With more, some may prove to have settled.")
    if len(places) > 1 and np.min(KDTree(places).query(places, k=[2], p=np.inf)[0]) < 2 * tolerance:
        notes.append("Some outcomes lie side by side, and may be parts of a continuum.")
    return tuple(notes)
