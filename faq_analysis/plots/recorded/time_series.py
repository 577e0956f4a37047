"""Policies, and what they are read from, against time, with the band that theory predicts."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from faq_agents import Recording
from faq_agents.recordings.recording import Traces, checked_recording
from faq_analysis.measures.one_state import as_plain
from faq_analysis.measures.outcomes.parting import parted_runs
from faq_analysis.plots.canvas import style, text
from faq_analysis.plots.canvas.grids import Drawn, Target, add_legend, make_axes
from faq_analysis.plots.canvas.observations import (
    Observations,
    has_many_observations,
    parts_of,
    whole_policies,
)
from faq_analysis.plots.canvas.time_view import NARROW_INCHES, TITLE_SHARE, TimeView
from faq_analysis.plots.recorded.overlays import smooth_prediction, smoothed
from faq_analysis.plots.recorded.runs import draw_runs, play_paths
from faq_analysis.theory.mean_field import Prediction
from faq_analysis.theory.states.layout import joined
from faq_analysis.theory.update_noise import cost_of_noise
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats, PerPlayer

DEVIATIONS = 2
# That of a game of about 40 × 40 actions, whose band takes seconds.
MOST_COST_OF_BAND = 1.2e7
# What a player's second panel shows, by the name of its slot.
HEADINGS = {"q_values": "Q-value"}

SlotNames = list[str | None]


def plot_time_series(
    recording: Recording | Prediction,
    prediction: Prediction | bool = True,
    ax: Target = None,
    *,
    window: float | None = None,
    observations: Observations = None,
    legend: bool = True,
) -> Drawn:
    """A row per player: its policy, and its Q-values or first slot. It returns Axes, (player, quantity).

    Over the runs lie the mean field's path and a band of two predicted standard deviations, which ends
    where its approximation fails. A very large game gets no band. `prediction` defaults to that of the
    recording's own rules, if they have one; False draws none. In place of the recording, it is drawn alone.
    With a `window`, the play of that many last steps takes the place of the policies.

    With states the Axes are (player, quantity, observation), for all observations or those in `observations`.
    Over 9 are drawn as their mean. With over 16, the mean field is slow, and is drawn only if it is passed.
    """
    runs = None if isinstance(recording, Prediction) else checked_recording("recording", recording)
    predicted, has_band = (prediction if isinstance(prediction, Prediction) else None), True
    if isinstance(recording, Prediction):
        if window is not None:
            raise ValueError("a prediction counts no play, so it takes no window")
        game, predicted = recording.field.game, smoothed(recording)
    else:
        game = recording.game
        if prediction is True and not has_many_observations(game):
            predicted = smooth_prediction(recording)
            # The band grows from nothing, which is untrue of runs that had parted by the first record.
            has_band = recording.steps[0] == 0
    shown = recording.steps
    if predicted is not None:
        if predicted.field.game.policy_shapes != game.policy_shapes:
            raise ValueError(f"the prediction is not of a game with the shape of {game!r}")
        has_band = has_band and _has_band(predicted)
        shown = np.union1d(shown, predicted.steps[[0, -1]])

    slots = [_slot_to_show(recording, player) for player in range(game.players)]
    parts = parts_of(game, observations)
    axes = _make_panels(ax, game.players, 1 + any(slots), max(map(len, parts)))
    groups = [] if runs is None else parted_runs(runs)
    tables = joined(game, recording.policies)
    policies = tables if runs is None or window is None else play_paths(runs, window)
    for column, names in zip(axes.swapaxes(0, 1), (None, slots), strict=False):
        shows_play = names is None and window is not None
        headings = ["share of play" if shows_play else "probability"] * game.players
        view = TimeView(
            game,
            column,
            shown,
            headings if names is None else list(map(_heading, names)),
            whole_policies(game) if shows_play else parts,
        )
        # With states, play has no observations, so nothing that is known of the policies can go beside it.
        is_comparable = not (shows_play and game.has_states)
        view.focus(tables if game.has_states and is_comparable else policies)
        entries: list[Artist] = []
        if runs is not None:
            paths = policies if names is None else _joined(game, runs.policies, runs.traces, names)
            entries += draw_runs(view, runs, paths, groups)
            if runs.spread and is_comparable and not view.shows_means:
                spreads = _joined(game, runs.spread.policies, runs.spread.traces, names)
                for mean, spread in zip(paths[:, 0], spreads, strict=True):
                    view.band(runs.steps, mean, DEVIATIONS * spread, linewidth=0)
                entries.append(
                    Patch(color="0.35", alpha=style.BAND_OPACITY, label=f"the runs' ±{DEVIATIONS} std")
                )
        if predicted is not None and is_comparable:
            entries += _draw_prediction(view, predicted, names, has_band)
        if game.has_states or names is not None or not any(slots):
            view.name_actions()
    if axes.shape[2] > 1:
        for column in axes.reshape(-1, axes.shape[2]).T:
            for panel in [panel for panel in column if panel.axison][:-1]:
                panel.set_xlabel("")
    first = axes[0, 0, 0]
    if not game.has_states:
        first.set_title(text.title(first, game.name, share=TITLE_SHARE), loc="left")
    elif ax is None:
        text.title_figure(first, game.name)
    if legend:
        add_legend([panel for panel in axes.flat if panel.axison], entries, own_figure=ax is None)
    return axes if game.has_states else axes[..., 0]


def _make_panels(ax: Target, players: int, quantities: int, parts: int) -> Drawn:
    """A player's quantities lie side by side, or in a row each if they have several parts."""
    if parts == 1:
        shape, inches = (players, quantities), (1.5 + 4.5 * quantities, 1.2 + 2.3 * players)
    else:
        shape = (players * quantities, parts)
        inches = (max(7.5, 1.8 + NARROW_INCHES * parts), 1.2 + 2.0 * shape[0])
    return np.reshape(make_axes(ax, shape, inches), (players, quantities, parts))


def _draw_prediction(
    view: TimeView, predicted: Prediction, names: SlotNames | None, has_band: bool
) -> list[Artist]:
    reaches = DEVIATIONS * _joined(view.game, predicted.std, predicted.trace_std, names) if has_band else None
    for start, mean in enumerate(_joined(view.game, predicted.policies, predicted.traces, names)):
        view.path(predicted.steps, mean, gid="mean field", **style.MEAN_FIELD)
        if reaches is not None:
            view.band(predicted.steps, mean, reaches[start], gid="band", **style.BAND_EDGE)
    band = Patch(
        facecolor=("0.35", style.BAND_OPACITY), label=f"predicted ±{DEVIATIONS} std", **style.BAND_EDGE
    )
    return [Line2D([], [], label="mean field", **style.MEAN_FIELD), *[band] * bool(has_band)]


def _slot_to_show(source: Recording | Prediction, player: int) -> str | None:
    """The player's Q-values, or else its rule's first slot, unless that is the policy itself."""
    traced = {name: each[player] for name, each in source.traces.items() if each[player] is not None}
    rules = source.field.rules if isinstance(source, Prediction) else source.rules
    for name in ("q_values", *(rules[player].slots if rules else ()), *traced):
        if name in traced:
            return None if name != "q_values" and np.allclose(traced[name], source.policies[player]) else name
    return None


def _heading(slot: str | None) -> str | None:
    return slot and HEADINGS.get(slot, slot.replace("_", " "))


def _joined(game: AnyGame, policies: PerPlayer, traces: Traces, names: SlotNames | None) -> Floats:
    """The policies or, given `names`, each player's trace of its name, and NaN where it has none."""
    if names is None:
        return joined(game, policies)
    found = (traces[name][player] if name in traces else None for player, name in enumerate(names))
    each = zip(found, policies, strict=True)
    return joined(game, [np.full_like(policy, np.nan) if trace is None else trace for trace, policy in each])


def _has_band(prediction: Prediction) -> bool:
    """Whether the spread is quick to find, and holds past the first record of some start."""
    if not prediction.field.has_spread:
        return False
    if cost_of_noise(as_plain(prediction.field.game), prediction.field.rules) > MOST_COST_OF_BAND:
        return False
    return bool((prediction.std[0] > 0).any() or np.isfinite(prediction.std[0]).all())
