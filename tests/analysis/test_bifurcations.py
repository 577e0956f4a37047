from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from faq_agents import FAQ, QLearning
from faq_analysis import MeanField, Replicator, ReplicatorEntropy, bifurcation
from faq_env import Game, load_game
from tests.support import first_actions, game_of_shape, seeds


def over_temperature(game, between=(0.05, 2.0), **options):
    return bifurcation(ReplicatorEntropy(game), "temperature", between, **options)


def kinds(diagram):
    return [point.kind for point in diagram.critical_points]


@pytest.mark.parametrize("between", [(0.05, 2.0), (1e-6, 1e3), (0.7287, 0.7288)])
def test_the_battles_pitchfork(between):
    diagram = over_temperature("battle_of_the_sexes", between)
    assert diagram.critical_values == pytest.approx([0.72876548], abs=1e-7)
    assert kinds(diagram) == ["pitchfork"]
    assert first_actions(diagram.critical_points[0].policies) == pytest.approx([0.58413188, 0.41586812])
    assert sorted(branch.stability for branch in diagram.branches) == ["stable"] * 3 + ["unstable"]


@pytest.mark.parametrize("shift", [0, 1000])
def test_the_stag_hunts_fold_is_on_a_branch_of_its_own(shift):
    diagram = over_temperature(Game(load_game("stag_hunt").payoffs + shift))
    assert diagram.critical_values == pytest.approx([0.2786296], abs=1e-7)
    assert kinds(diagram) == ["fold"]
    assert first_actions(diagram.critical_points[0].policies) == pytest.approx([0.9246676] * 2, abs=1e-7)
    assert sorted(branch.values[-1] for branch in diagram.branches) == pytest.approx([0.2786296] * 2 + [2])


@pytest.mark.parametrize(("rule", "expected"), [(QLearning, [0.746152]), (FAQ, [])])
def test_only_q_learning_starts_to_oscillate_in_the_dilemma(rule, expected):
    diagram = bifurcation(MeanField("prisoners_dilemma", rule(temperature=1)), "gamma", (0.0, 0.99))
    assert diagram.critical_values == pytest.approx(expected, abs=1e-6)
    assert kinds(diagram) == ["hopf"] * len(expected)


def test_the_same_onset_is_found_along_temperature():
    diagram = bifurcation(MeanField("prisoners_dilemma", QLearning(gamma=0.746152)), "temperature", (0.9, 3))
    assert diagram.critical_values == pytest.approx([1], abs=1e-4)


def test_three_folds_at_one_temperature_give_one_critical_value():
    diagram = over_temperature(Game([np.eye(3)] * 2))
    # On the branch (x, y, y), τ = (x − y) / log(x / y).
    fold = minimize_scalar(lambda y: (3 * y - 1) / np.log(1 / y - 2), bounds=(0.1, 0.3))
    assert diagram.critical_values == pytest.approx([1 / 3, -fold.fun], abs=1e-6)
    assert kinds(diagram) == ["transcritical", "fold", "fold", "fold"]


def test_a_slight_asymmetry_turns_a_pitchfork_into_a_fold():
    assert kinds(over_temperature(Game([np.diag([1 + 1e-6, 1])] * 2))) == ["fold"]


@pytest.mark.parametrize("between", [(0.25, 1), (0.5, 1), (0.25, 0.5)])
def test_a_search_may_land_on_the_pitchfork_itself(between):
    diagram = over_temperature(Game([np.eye(2)] * 2), between)
    assert len(diagram.branches) == 3 * (between[0] < 0.5) + (between[1] > 0.5)
    assert all(value == pytest.approx(0.5, abs=1e-6) for value in diagram.critical_values)


def test_one_players_temperature_can_vary_alone():
    flow = ReplicatorEntropy(Game([np.eye(2)] * 2), temperature=[9, 0.2])
    # The uniform point splits where τ₀ τ₁ = 1 / 4.
    assert bifurcation(flow, "temperature", (0.1, 3), player=0).critical_values == pytest.approx([1.25])


def test_three_players_start_to_cycle_where_the_closed_form_says():
    first, second, third = np.indices((2, 2, 2))
    jordan = Game([first == second, second == third, third != first])
    diagram = over_temperature(jordan)
    # The eigenvalues are −1 + (the cube roots of −1) / 2τ.
    assert diagram.critical_values == pytest.approx([0.25], abs=1e-6)
    assert kinds(diagram) == ["hopf"]


@pytest.mark.slow
@settings(max_examples=12)
@given(st.sampled_from([(2, 2), (3, 3), (2, 2, 2), (1, 2)]), seeds, st.sampled_from([1, 3]))
def test_any_slice_of_the_diagram_is_the_list_of_rest_points(shape, seed, leniency):
    flow = ReplicatorEntropy(game_of_shape(shape, seed), leniency=leniency)
    diagram = bifurcation(flow, "temperature", (0.01, 1))
    for value in np.geomspace(0.0101, 0.99, 12):
        crossing = [each.stability for each in diagram.branches if each.values[0] < value < each.values[-1]]
        points = replace(flow, temperature=value).rest_points()
        assert sorted(crossing) == sorted(point.stability for point in points)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("gamma", (0, 0.9)), "unknown parameter 'gamma'"),
        (("temperature", (0, 1)), r"between must be a number in \(0, inf\)"),
        (("temperature", (2, 1)), "the lower first"),
        (("temperature", 1), "two numbers"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        bifurcation(ReplicatorEntropy("stag_hunt"), *arguments)


@pytest.mark.parametrize("payoffs", [[[4, 0], [3, 3]], [[4e-6, 0], [3e-6, 3e-6]], [[3.02, 0], [3, 3]]])
def test_the_default_range_shows_the_fold_well(payoffs):
    diagram = bifurcation(ReplicatorEntropy(Game([payoffs, np.transpose(payoffs)])), "temperature")
    (fold,), (low, high) = diagram.critical_values, diagram.between
    assert 0.2 < (fold - low) / (high - low) < 0.8
    ends = [branch.values[[0, -1]] for branch in diagram.branches]
    assert np.sort(ends, axis=0) == pytest.approx(np.array([(low, fold), (low, fold), (low, high)]))


def test_the_replicator_has_no_temperature_to_vary():
    with pytest.raises(ValueError, match="Choose from: rate"):
        bifurcation(Replicator("stag_hunt"), "temperature", (0.1, 1))
