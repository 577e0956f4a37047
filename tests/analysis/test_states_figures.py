"""Every measure and plot gives the right answer in a game with states, or says why it has none."""

import functools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import faq_analysis
from faq_agents import FixedStrategy, QLearning, Recording, simulate
from faq_analysis import (
    MeanField,
    ReplicatorEntropy,
    animate,
    bifurcation,
    evaluate,
    mean_rewards,
    outcomes,
    overlay,
    plot_bifurcation,
    plot_flow,
    plot_prediction,
    plot_time_series,
    regret,
    time_averaged_play,
)
from faq_env import load_game, logit_bertrand, repeated
from tests.analysis.figures import assert_text_fits, lines
from tests.support import game_of_shape

RULE = QLearning(alpha=0.01, temperature=1)
GAMES = {
    "dilemma": repeated("prisoners_dilemma"),
    "unequal": repeated(game_of_shape((2, 3, 2)), memory=(1, 0, 0)),
    "hidden": load_game("stochastic_climbing"),
    "ecology": load_game("ecological_public_good"),
    "market": repeated(logit_bertrand()),
}


@functools.cache
def runs_of(name):
    return simulate(GAMES[name], RULE, q_level=0, steps=400, runs=3, records=5, seed=0, count_play=True)


def predicted(recording):
    return MeanField(recording.game, RULE).predict(q_level=0, steps=20, records=3)


# How to call each public function, and what it says if it refuses.
CALLS = {
    "animate": (lambda runs: [runs, "cloud.gif"], None),
    "estimate_flow": (lambda runs: [runs], "states"),
    "fit": (lambda runs: [runs], None),
    "impulse_response": (lambda runs: [runs], "cycle"),
    "limit_play": (lambda runs: [runs], "cycle"),
    "mean_rewards": (lambda runs: [runs], None),
    "outcomes": (lambda runs: [runs], None),
    "overlay": (lambda runs: [runs], None),
    "plot_basins": (lambda runs: [outcomes(runs)], "without states"),
    "plot_flow": (lambda runs: [MeanField(runs.game, RULE)], None),
    "plot_impulse_response": (lambda runs: [runs], "cycle"),
    "plot_prediction": (lambda runs: [predicted(runs)], None),
    "plot_regret": (lambda runs: [runs], "without states"),
    "plot_rewards": (lambda runs: [runs], None),
    "plot_time_series": (lambda runs: [runs], None),
    "regret": (lambda runs: [runs], "evaluate"),
    "time_averaged_play": (lambda runs: [runs], None),
}
OPTIONS = {"plot_flow": {"duration": 20, "rest_points": False}, "plot_prediction": {"rest_points": False}}
# These take a table or a diagram, and never see a game's policies.
OTHERS = {"limit_summary", "plot_sweep", "plot_eigenvalues", "plot_phase_diagram"}


def test_no_public_function_is_left_out():
    public = {name: getattr(faq_analysis, name) for name in faq_analysis.__all__}
    ours = {
        name
        for name, each in public.items()
        if name.islower() and each.__module__.startswith(("faq_analysis.measures", "faq_analysis.plots"))
    }
    assert ours - OTHERS == {*CALLS, "plot_bifurcation"}


@pytest.mark.usefixtures("in_empty_folder")
@pytest.mark.parametrize("game", ["unequal", "ecology"])
@pytest.mark.parametrize("name", CALLS)
def test_each_function_answers_or_refuses(name, game):
    arguments, refusal = CALLS[name]
    call = functools.partial(getattr(faq_analysis, name), *arguments(runs_of(game)), **OPTIONS.get(name, {}))
    if refusal is None or (refusal, game) == ("cycle", "unequal"):
        assert call() is not None
    else:
        with pytest.raises(ValueError, match=refusal):
            call()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"nash": True}, "without states"),
        ({"pareto": True, "window": 100}, "without states"),
        ({"player": 0}, "no states"),
        ({"observations": ["CX"]}, "named like 'DD'"),
        ({"observations": [4]}, "from 0 to 3"),
        ({"observations": []}, "from 1 to"),
        ({"observations": "CC", "window": 100}, "no time_averaged or window"),
    ],
)
def test_options_without_a_meaning_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        overlay(runs_of("dilemma"), **options)


def test_each_square_holds_its_observations_policies_and_no_arrows():
    recording = runs_of("dilemma")
    equal = MeanField(recording.game, RULE, equal_rates=True).predict(q_level=0, steps=400)
    axes = overlay(recording)
    assert [ax.get_title() for ax in axes] == ["after CC", "after CD", "after DC", "after DD"]
    for seen, ax in enumerate(axes):
        assert pytest.approx(np.array(recording.mean)[:, 0, :, seen, 0]) == lines(ax, "mean")[0].T
        assert lines(ax, "equal rates")[0][-1] == pytest.approx(np.array(equal.policies)[:, 0, -1, seen, 0])
    assert_text_fits(axes)
    flow = ReplicatorEntropy(recording.game, temperature=1, gamma=0.9)
    ax = plot_flow(flow, starts=[(0.2, 0.7)], duration=1, rest_points=False, observations="DC")
    assert not ax.collections
    assert lines(ax, "flow")[0][-1] == pytest.approx(
        np.array(flow.trajectory([(0.2, 0.7)], [1]))[:, 0, 0, 2, 0]
    )


def test_players_who_see_different_things_get_their_own_panels():
    recording = simulate(repeated("chicken", memory=(0, 1)), RULE, steps=400, runs=1, records=5, seed=0)
    axes = plot_time_series(recording, prediction=False)
    assert axes.shape == (2, 2, 4)
    assert [ax.axison for ax in axes[0, 0]] == [True, False, False, False]
    assert lines(axes[1, 1, 2], "mean")[1][:, 1] == pytest.approx(recording.q_values[1][0, 0, :, 2, 1])
    assert len(overlay(recording, observations=[3, 1])) == 4


def test_many_observations_are_drawn_as_their_mean_unless_some_are_chosen():
    recording = runs_of("market")
    prices = recording.mean[0][0] @ np.array(recording.game.action_values[0])
    axes = overlay(recording)
    assert (axes[0].get_title(), axes[0].get_ylabel()) == (
        "mean over 225 observations",
        "player 0: mean price",
    )
    assert lines(axes[0], "mean")[0][:, 1] == pytest.approx(prices.mean(axis=1))
    assert lines(overlay(recording, observations=17)[0], "mean")[0][:, 1] == pytest.approx(prices[:, 17])
    assert_text_fits(plot_time_series(recording, window=100))


def test_an_outcome_is_marked_only_where_its_play_comes():
    defectors = np.broadcast_to([[0.3, 0.7], [0, 1], [0, 1], [0, 1]], (5, 4, 2))
    recording = Recording.from_arrays(GAMES["dilemma"], range(5), [defectors] * 2)
    assert [len(lines(ax, "outcome")) for ax in overlay(recording, ends=True)] == [0, 0, 0, 1]


def test_play_has_no_observations_and_ends_at_the_outcome():
    rules = [FixedStrategy("alternator"), FixedStrategy("always_defect")]
    recording = simulate(GAMES["dilemma"], rules, steps=1000, runs=2, records=11, seed=0, count_play=True)
    ax = overlay(recording, window=100, ends=True)
    assert lines(ax, "mean")[0][-1] == pytest.approx([0.5, 0])
    assert lines(ax, "outcome")[0][0] == pytest.approx([0.5, 0], abs=1e-5)


def test_an_animation_ends_at_each_observations_last_policies(tmp_path):
    recording = runs_of("ecology")
    axes = animate(recording, tmp_path / "cloud.gif")
    with Image.open(tmp_path / "cloud.gif") as film:
        assert film.n_frames == 5
    assert pytest.approx(np.array(recording.policies)[:, 0, :, -1, 1, 0]) == axes[1].lines[-1].get_xydata().T


def test_a_prediction_and_a_branch_are_drawn_for_the_observation_asked_for():
    prediction = predicted(runs_of("ecology"))
    ax = plot_prediction(prediction, observations="degraded", rest_points=False)
    assert lines(ax, "mean field")[0][-1] == pytest.approx(np.array(prediction.policies)[:, 0, -1, 1, 0])
    diagram = bifurcation(
        ReplicatorEntropy(GAMES["ecology"], temperature=8, gamma=0.9), "temperature", (8, 9), searches=2
    )
    ax = plot_bifurcation(diagram, observation=1)
    assert ax.get_ylabel() == "player 0: P(cooperate | degraded)"
    assert lines(ax, "stable")[0][:, 1] == pytest.approx(0.5)


@pytest.mark.parametrize("name", ["dilemma", "hidden", "ecology"])
def test_counted_play_of_fixed_policies_has_their_exact_rewards(name):
    game, generator = GAMES[name], np.random.default_rng(0)
    tables = [generator.dirichlet(np.ones(actions), seen) for seen, actions in game.policy_shapes]
    recording = simulate(
        game, [*map(FixedStrategy, tables)], steps=20_000, runs=30, records=3, seed=0, count_play=True
    )
    value = evaluate(game, tables)
    for player, table in enumerate(tables):
        exact = [value.rewards[player], *value.visits @ table[game.observe(player, np.arange(game.states))]]
        found = [each(recording, 10_000)[player][0, :, -1] for each in (mean_rewards, time_averaged_play)]
        found = pd.DataFrame(np.column_stack(found))
        assert (abs(found.mean() - exact) < 4.5 * found.sem()).all()


def test_a_run_that_has_stopped_keeps_its_last_window():
    rules = [FixedStrategy("always_defect"), QLearning(alpha=0.1, epsilon=0.0)]
    recording = simulate(GAMES["dilemma"], rules, steps=10**5, until_stable=3000, seed=0, count_play=True)
    assert recording.converged.all()
    assert (mean_rewards(recording, window=1000)[1][..., -1] == 1).all()


def test_without_a_memory_regret_and_marks_are_those_of_the_plain_game():
    plain = simulate("chicken", RULE, steps=400, runs=2, records=5, seed=0, count_play=True)
    tables = tuple(policy[..., None, :] for policy in plain.policies)
    same = Recording(repeated("chicken", memory=0), plain.steps, tables, play_counts=plain.play_counts)
    assert np.array_equal(regret(same), regret(plain), equal_nan=True)
    assert np.array_equal(*(lines(overlay(each, nash=True), "nash") for each in (same, plain)))


def test_a_plot_with_states_draws_on_the_axes_given():
    figure, ax = plt.subplots()
    assert {each.get_figure(root=True) for each in overlay(runs_of("hidden"), ax=ax)} == {figure}
