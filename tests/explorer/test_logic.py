"""All of the explorer that needs no Bokeh."""

import queue
import sys
import threading
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faq_agents import EWA, FAQ, AllActions, Hedge, QLearning, Recording, RegretMatching
from faq_agents.rules.registry import LEARNERS
from faq_analysis import Experiment, Replicator, fit
from faq_analysis.cli import main
from faq_analysis.explorer import pictures
from faq_analysis.explorer.charts import ARROW, chart_of
from faq_analysis.explorer.controls import controls_of, rule_with
from faq_analysis.explorer.entries import games_on_offer, parse_cell, rounded_policy, starts_for
from faq_analysis.explorer.scene import Scene
from faq_analysis.explorer.worker import Worker
from faq_env import load_game
from faq_env.support.progress import check_in

PATIENCE = 30


def stops_of(rule_class):
    return {control.name: list(control.stops.values()) for control in controls_of(rule_class)}


def small_scene(rules, game="stag_hunt"):
    return Scene(Experiment(game, rules, starts=[(0.9, 0.8)], steps=500, runs=2, records=6))


@pytest.mark.parametrize("rule_class", LEARNERS.values())
def test_controls_begin_at_the_defaults_and_every_stop_is_a_rule(rule_class):
    firsts = {control.name: control.first for control in controls_of(rule_class)}
    assert rule_with(rule_class, firsts) == rule_class()
    for name, stops in stops_of(rule_class).items():
        assert not stops or firsts[name] in stops
        assert [getattr(rule_with(rule_class, firsts | {name: stop}), name) for stop in stops] == stops


def test_sliders_span_what_a_rule_allows():
    stops = stops_of(QLearning)
    ends = {name: (stops[name][0], stops[name][-1]) for name in ("alpha", "gamma", "temperature", "epsilon")}
    assert ends == {
        "alpha": (1e-8, 1),
        "gamma": (0, 0.99999),
        "temperature": (1e-3, 10),
        "epsilon": (None, 1),
    }
    assert "leniency" in stops.keys() - stops_of(AllActions).keys()


def test_a_new_rule_gets_its_controls():
    @dataclass(frozen=True, kw_only=True)
    class Moody(Hedge):
        needed: float
        bias: float = -0.7
        eager: bool = False
        mood: Literal["calm", "wild"] = "calm"

    stops = stops_of(Moody)
    assert (stops["eager"], stops["mood"]) == ([False, True], ["calm", "wild"])
    assert min(stops["bias"]) < -0.7 < 0 < max(stops["bias"])
    assert 0.1 in stops["needed"]


@pytest.mark.parametrize("text", ["", "3", "1, 2, 3", "1, x, 2", "1, nan", "1e999, 0", "1/0, 1", "2**3, 1"])
def test_a_bad_cell_is_refused(text):
    with pytest.raises(ValueError, match="two finite numbers"):
        parse_cell(text)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=40).filter(lambda weights: sum(weights) > 0.01))
def test_a_rounded_policy_plays_every_action(weights):
    policy = rounded_policy(weights)
    assert min(policy) > 0
    assert sum(policy) == pytest.approx(1)


@pytest.mark.parametrize(
    ("game", "start"),
    [("chicken", ((0.3, 0.7), (0.9, 0.1))), ("shapley", ((0.2, 0.3, 0.5), (0.7, 0.1, 0.2)))],
)
def test_a_click_on_a_policy_starts_there(game, start):
    chart = chart_of(load_game(game))
    assert chart.start_at(chart.points(np.concatenate(start))[-1], newest=start) == start
    assert chart.start_at(-0.5 + 0.5j, newest=start) is None


def test_arrows_point_along_the_flow():
    # In the dilemma, defecting gains 1 + y against a player who cooperates with the probability y.
    flow = Replicator("prisoners_dilemma")
    strokes = chart_of(flow.game).arrows(flow, [])[1:].reshape(-1, len(ARROW) + 1)
    middles, arrows = strokes[:, :2].mean(axis=1), strokes[:, 1] - strokes[:, 0]
    x, y = middles.real, middles.imag
    assert np.angle(arrows) == pytest.approx(np.angle(-x * (1 - x) * (1 + y) - 1j * y * (1 - y) * (1 + x)))


def test_triangles_have_arrows_only_where_all_play_alike():
    flow, one, other = Replicator("rock_paper_scissors"), (0.2, 0.3, 0.5), (0.5, 0.3, 0.2)
    assert np.isfinite(chart_of(flow.game).arrows(flow, [(one, one)])).any()
    assert not np.isfinite(chart_of(flow.game).arrows(flow, [(one, other)])).any()


def test_greedy_play_is_drawn_from_the_click():
    game, rules, clicks = load_game("chicken"), [QLearning(epsilon=0.1)] * 2, [((0.3, 0.7), (0.9, 0.1))]
    assert starts_for(game, [rules[0], Hedge()], clicks) == [(0.3, 0.5)]
    starts = starts_for(game, rules, clicks)
    runs = Scene(Experiment(game, rules, starts=starts, steps=2000, runs=1, count_play=True)).learn().paths
    assert runs[0, 0, 0] == pytest.approx([0.3, 0.7, 0.9, 0.1])
    assert runs[0, 0, -1, 0] == pytest.approx(0.05, abs=4 * (0.05 * 0.95 / 2000) ** 0.5)


def test_a_scene_marks_the_equilibria_and_measures_as_fit_does():
    scene = small_scene(FAQ())
    places = scene.landmarks.places
    assert [place[0] for place in places["nash"]] == [0, 0.75, 1]
    assert (len(places["stable"]), len(places["unstable"])) == (2, 1)
    assert scene.compare().measures["rmse"] == fit(scene.experiment.run()).rmse.tolist()


def test_a_scene_says_what_its_learners_lack():
    assert "EWA has no flow" in small_scene(EWA()).notes[0]
    scene = small_scene(RegretMatching())
    assert "no flow and no mean field" in scene.notes[0]
    assert list(scene.landmarks.places) == ["nash"]
    for view in pictures.BASINS, pictures.BIFURCATION:
        assert "no flow" in pictures.Painter().paint(view, scene).caption


def test_the_diagram_marks_the_temperature_even_beyond_its_usual_range():
    painter = pictures.Painter()
    for temperature in 0.2, 5:
        (ax,) = painter.paint(pictures.BIFURCATION, small_scene(FAQ(temperature=temperature))).figure.axes
        (mark,) = (line for line in ax.lines if line.get_gid() == "now")
        assert ax.get_xlim()[0] < mark.get_xdata()[0] == temperature < ax.get_xlim()[1]


@pytest.mark.usefixtures("in_empty_folder")
def test_saving_writes_the_recording_and_the_figures():
    scene = small_scene(FAQ())
    paths = pictures.Painter().save(pictures.BASINS, scene)
    assert [path.name for path in paths] == ["recording.npz", "overlay.png", "basins.png"]
    assert np.array_equal(Recording.load(paths[0]).policies, scene.learn().recording.policies)


@pytest.fixture
def desk():
    """A worker, the actions that it posts to the page, and what the page has been shown."""
    posted, shown = queue.SimpleQueue(), []
    worker = Worker(posted.put, shown.append)
    yield worker, lambda: posted.get(timeout=PATIENCE), shown
    worker.close()


def test_a_stale_result_is_dropped_even_when_it_is_on_its_way(desk):
    worker, next_action, shown = desk
    worker.submit(lambda task: task.show(lambda: shown.append("old")))
    old = next_action()
    worker.submit(lambda task: task.show(lambda: shown.append("new")))
    next_action()()
    old()
    assert shown == ["new"]


def test_newer_work_stops_endless_work_and_a_refusal_is_shown(desk):
    (worker, next_action, shown), began = desk, threading.Event()

    def endless(task):
        began.set()
        while True:
            check_in()

    worker.submit(endless)
    assert began.wait(PATIENCE)
    worker.submit(lambda task: FAQ(alpha=2))
    next_action()()
    assert shown == ["alpha must be a number in (0, 1], not 2"]


def test_games_with_states_are_not_offered():
    games = games_on_offer(load_game("chicken"))
    assert "public_goods" in games
    assert not any(game.has_states for game in games.values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], ".[explorer]"), (["ecological_public_good"], "states"), (["--port", "70000"], "port")],
)
def test_the_command_says_what_is_wrong(arguments, message, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "bokeh", None)
    assert main(["explore", *arguments]) == 2
    assert message in capsys.readouterr().err
