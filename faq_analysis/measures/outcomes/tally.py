"""The ends that runs reached, and how often."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from faq_agents import Recording
from faq_agents.recordings.recording import checked_recording
from faq_analysis.dynamics.attraction import UNSETTLED
from faq_analysis.listing import MOST_OBSERVATIONS, counted, in_order, player_headings, policy_cells, report
from faq_analysis.measures.one_state import as_plain
from faq_analysis.measures.outcomes.naming import strategy_names
from faq_analysis.measures.outcomes.payoffs import (
    MOST_PRINTED,
    is_pareto_optimal,
    rewards_and_regret,
    values_with_states,
)
from faq_analysis.measures.outcomes.places import Visits
from faq_analysis.measures.outcomes.settling import Settling
from faq_analysis.measures.outcomes.stretches import WANTED_RECORDS, Stretches
from faq_analysis.theory.states.layout import layout_of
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

    With states, the policies have an observation axis, strategy_0, … name them, and there is no
    pareto_optimal. `play[p]`, shaped like `policies[p]`, is each action's share of the rounds: with states,
    that of each pair of an observation and an action.
    """

    recording: Recording
    table: pd.DataFrame
    policies: PerPlayer
    play: PerPlayer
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
        optimal = self.table.get("pareto_optimal")
        columns = (
            (self.labels != UNSETTLED).mean(axis=1),
            np.bincount(start, minlength=len(self.labels)),
            commonest / runs,
            np.full(len(self.labels), np.nan)
            if optimal is None
            else np.append(optimal, False)[self.labels].mean(axis=1),
        )
        return pd.DataFrame(dict(zip(START_COLUMNS, columns, strict=True))).rename_axis("start")

    def by_strategy(self) -> pd.DataFrame:
        """The share of all runs that have settled at each combination of well-known strategies.

        Each run is judged alone, in every observation. So strategies that play alike are told apart.
        """
        game, is_settled = self.recording.game, self.labels != UNSETTLED
        names = strategy_names(
            game, tuple(policy[:, :, -1][is_settled] for policy in self.recording.policies)
        )
        if not names:
            raise ValueError(
                f"strategies have names in a game with states and two actions each, not {game!r}"
            )
        return (pd.DataFrame(names).value_counts() / self.labels.size).reset_index(name="share")

    def to_frame(self) -> pd.DataFrame:
        """The table, with a column for each probability: `policy_0_1` is that of player 0's action 1.

        With states, `policy_0_3_1` is the same in observation 3.
        """
        probabilities = {
            "_".join(map(str, ("policy", player, *place))): policy[:, *place]
            for player, policy in enumerate(self.policies)
            for place in np.ndindex(policy.shape[1:])
        }
        return self.table.join(pd.DataFrame(probabilities, self.table.index)).reset_index()

    def __repr__(self) -> str:
        game = self.recording.game
        digits = 3 - math.floor(math.log10(np.ptp(game.reward_bounds) or 1))
        is_large = max(game.observation_counts) > MOST_OBSERVATIONS
        shown = tuple(tables.sum(axis=1) for tables in self.play) if is_large else self.policies
        has_optima = "pareto_optimal" in self.table
        rows = [
            [*player_headings(self.policies), "share", "rewards", "regret", *["Pareto optimal"] * has_optima]
        ]
        for index, row in enumerate(self.table.head(MOST_PRINTED).to_dict("records")):
            cells = policy_cells(tuple(policy[index].round(3) for policy in shown), game.actions)
            earned = (f"{round(row[f'reward_{player}'], digits) + 0:g}" for player in range(game.players))
            rows.append(
                [
                    *(
                        row.get(f"strategy_{player}") or "plays " * is_large + cell
                        for player, cell in enumerate(cells)
                    ),
                    f"{row['share']:.4f} ± {row['share_error']:.4f}",
                    f"({', '.join(earned)})",
                    f"{round(row['regret'], digits):g}",
                    *["yes" if row.get("pareto_optimal") else "no"] * has_optima,
                ]
            )
        notes = []
        if rare := self.table.share.tolist()[MOST_PRINTED:]:
            notes.append(f"A share of {sum(rare):.4f} is at {counted(len(rare), 'rarer outcome')}.")
        if self.unsettled:
            notes.append(
                f"A share of {self.unsettled:.4f} has not settled." if len(self) else "No run has settled."
            )
        title = f"{counted(len(self), 'outcome')} of {counted(self.labels.size, 'run')}"
        return report(title, rows, [*notes, *self.notes])


def outcomes(recording: Recording, *, tolerance: float = TOLERANCE) -> Outcomes:
    """Where the runs ended. One that still moves or circles is unsettled, and is given to no outcome.

    Ends whose probabilities differ by less than `tolerance`, or by less than their noise, are one. With
    states, each observation counts by its share of the rounds.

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
    labels, places = labelled_ends(recording, tolerance)
    policies, columns = (_with_states if game.states > 1 else _with_one_state)(recording, labels, places)
    shares, errors = _shares(labels, len(places))
    table = pd.DataFrame({"share": shares, "share_error": errors, **columns}).rename_axis("outcome")
    play = layout_of(game).split(places)
    return Outcomes(recording, table, policies, play, labels, _notes(recording, labels, places, tolerance))


def labelled_ends(recording: Recording, tolerance: float = TOLERANCE) -> tuple[Indices, Floats]:
    """Each run's outcome, (start, run), and each outcome's place."""
    settling, shape = Settling(recording, tolerance), (recording.starts, recording.runs)
    if not recording.stops and len(recording.steps) < FEWEST_RECORDS:
        return np.full(shape, UNSETTLED), np.empty((0, layout_of(recording.game).size))
    labels, places = _commonest_first(*(settling.stops() if recording.stops else settling.ends()))
    return labels.reshape(shape), places


def _with_one_state(
    recording: Recording, labels: Indices, places: Floats
) -> tuple[PerPlayer, dict[str, Any]]:
    game, policies = as_plain(recording.game), layout_of(recording.game).split(places)
    plain = Layout(game.shape).split(places)
    return policies, {
        **_earnings(*rewards_and_regret(game, plain)),
        "pareto_optimal": is_pareto_optimal(game, plain),
        **strategy_names(recording.game, policies),
    }


def _with_states(recording: Recording, labels: Indices, places: Floats) -> tuple[PerPlayer, dict[str, Any]]:
    visits = Visits(recording)
    late = [-1] if recording.stops or not len(places) else Stretches.of(recording.steps).tenth
    policies = tuple(_means(labels, policy[:, :, late].mean(axis=2)) for policy in recording.policies)
    shares = _means(labels, visits.last.reshape(*labels.shape, -1))
    is_visited = tuple(part.sum(axis=-1) > 0 for part in layout_of(recording.game).split(places))
    return policies, {
        **_earnings(*values_with_states(recording, policies, shares, 1 / visits.horizon)),
        **strategy_names(recording.game, policies, is_visited),
    }


def _means(labels: Indices, values: Floats) -> Floats:
    """Over each outcome's runs."""
    means = [values[labels == label].mean(axis=0) for label in range(labels.max() + 1)]
    return np.reshape(means, (-1, *values.shape[2:]))


def _earnings(rewards: Floats, regret: Floats) -> dict[str, Floats]:
    return {**{f"reward_{player}": earned for player, earned in enumerate(rewards)}, "regret": regret}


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
    if recording.stops:
        if not recording.converged.all():
            notes.append("The unsettled runs reached their last step before they were stable.")
    elif len(steps) < FEWEST_RECORDS:
        notes.append(f"It takes at least {FEWEST_RECORDS} records to see a run settle.")
    elif (labels == UNSETTLED).any() and len(Stretches.of(steps).half) < WANTED_RECORDS / 2:
        notes.append("Few records lie late in the runs. With more, some may prove to have settled.")
    if len(places) > 1 and np.min(KDTree(places).query(places, k=[2], p=np.inf)[0]) < 2 * tolerance:
        notes.append("Some outcomes lie side by side, and may be parts of a continuum.")
    return tuple(notes)
