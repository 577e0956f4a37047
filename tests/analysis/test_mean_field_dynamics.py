"""A mean field in the analyses that take any flow."""

import numpy as np
import pytest

from faq_agents import EWA, AllActions, Cross, Hedge, PolicyGradient, QLearning, simulate
from faq_analysis import (
    MeanField,
    ReplicatorEntropy,
    basins,
    bifurcation,
    lyapunov_exponents,
    plot_basins,
    plot_flow,
)
from faq_analysis.rest_points.mean_fields.any_rule import search_slots
from faq_env import Game, repeated
from tests.analysis.figures import lines
from tests.support import RothErev, first_actions, game_of_shape

STAG_HUNT = Game.from_matrices([[1, 0], [2 / 3, 2 / 3]], [[1, 2 / 3], [0, 2 / 3]])


def described(points):
    return [(*np.concatenate(point.policies).round(6), point.stability) for point in points]


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("stag_hunt", [Cross(), Hedge()]),
        ("matching_pennies", [Hedge(), Cross()]),
        ("battle_of_the_sexes", PolicyGradient()),
        ("battle_of_the_sexes", PolicyGradient(entropy=0.4)),
        (game_of_shape((2, 3)), EWA(0.999, 1, 1, temperature=200)),
        ("stag_hunt", [EWA(0.999, 1, 1, temperature=200), AllActions(alpha=1e-3, temperature=0.2)]),
    ],
    ids=str,
)
def test_the_search_over_slots_finds_what_the_closed_forms_do(game, rules):
    """Neither a common shift of logits nor EWA's constant experience may count against stability."""
    model = MeanField(game, rules)
    is_mixed = isinstance(model.rules[1], AllActions)
    expected = (ReplicatorEntropy(game, 0.2, 1e-3) if is_mixed else model).rest_points()
    found = search_slots(model)
    assert described(found) == described(expected)
    for point, other in zip(found, expected, strict=True):
        distances = abs(point.eigenvalues[:, None] - other.eigenvalues).min(axis=0)
        assert distances.max() < 1e-4 * abs(other.eigenvalues).max() + 1e-12


def test_the_search_over_slots_gives_the_q_familys_eigenvalues():
    model = MeanField("stag_hunt", [QLearning(temperature=0.2), QLearning(gamma=0.5, temperature=0.25)])
    for point, other in zip(search_slots(model), model.rest_points(), strict=True):
        np.testing.assert_allclose(point.eigenvalues, other.eigenvalues, rtol=1e-4)
        np.testing.assert_allclose(point.q_values, other.q_values)


def test_a_users_rule_has_rest_points_basins_and_exponents():
    """Roth and Erev's propensities rest where the replicator does, and relax at the rate of forgetting."""
    model = MeanField("stag_hunt", RothErev())
    points = model.rest_points()
    stable = [first_actions(point.policies).tolist() for point in points if point.stability == "stable"]
    assert stable == [[0, 0], [1, 1]]
    assert (0.75, 0.25, 0.75, 0.25, "unstable") in described(points)
    # Hare earns 3 against stag, which earns 4.
    assert points[-1].eigenvalues.real == pytest.approx([-2.5e-5] * 2 + [-1e-4] * 2, rel=1e-5)
    found = basins(model, resolution=5)
    ends = model.predict(model.layout.as_starts(np.dstack(found.starts).reshape(-1, 4)), steps=10**7)
    assert (ends.policies[0][:, -1, 0].round() == found.labels.ravel()).all()
    # As in a flow, displacements are in logarithms, where those of dying actions last.
    exponents = lyapunov_exponents(model, (0.95, 0.95), time=2e7)
    assert exponents == pytest.approx([0, 0, -1e-4, -1e-4], abs=1e-6)


def test_q_learners_end_where_the_mean_fields_basins_say_and_not_the_flows():
    rule = QLearning(alpha=5e-4, gamma=0, temperature=0.1)
    found = basins(MeanField(STAG_HUNT, rule), resolution=12, q_level=0)
    starts = np.stack([policy[..., 0].ravel() for policy in found.starts], axis=1)
    recording = simulate(STAG_HUNT, rule, starts, 0, steps=200_000, runs=4, records=2, seed=0)
    hunts_stag = recording.policies[0][:, :, -1, 0] > 0.5
    assert found.unsettled == 0
    assert (hunts_stag == found.labels.reshape(-1, 1)).mean() > 0.95
    assert found.shares[1] == pytest.approx(hunts_stag.mean(), abs=0.03)
    assert found.shares[1] > basins(ReplicatorEntropy(STAG_HUNT, 0.1), resolution=12).shares[1] + 0.08
    assert plot_basins(found).images


def test_the_exponents_of_a_mean_field_at_rest_are_its_eigenvalues():
    model = MeanField("prisoners_dilemma", QLearning(gamma=0.5, temperature=1))
    expected = model.rest_points()[0].eigenvalues.real
    assert lyapunov_exponents(model, (0.3, 0.4), q_level=2.0) == pytest.approx(expected, rel=1e-3)


def test_plot_flow_draws_the_paths_from_a_level():
    model = MeanField("prisoners_dilemma", QLearning())
    ax = plot_flow(model, starts=[(0.8, 0.8)], q_level="pessimistic")
    assert lines(ax, "flow")[0][-1] == pytest.approx((1, 1), abs=0.01)
    with pytest.raises(ValueError, match="q_level is for a MeanField"):
        basins(ReplicatorEntropy("stag_hunt"), q_level=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        (MeanField("stag_hunt", PolicyGradient(entropy=0.1)), "entropy"),
        (ReplicatorEntropy(repeated("stag_hunt", memory=0)), "temperature"),
    ],
    ids=["policy gradient", "flow with states"],
)
def test_any_model_with_logit_rest_points_has_the_stag_hunts_fold(model, parameter):
    diagram = bifurcation(model, parameter, (0.25, 0.3), searches=3)
    (point,) = diagram.critical_points
    assert (point.kind, point.value) == ("fold", pytest.approx(0.2786296, abs=1e-6))
    assert np.ravel(point.policies[0])[0] == pytest.approx(0.9246676, abs=1e-4)
    assert sorted(branch.stability for branch in diagram.branches) == ["stable", "stable", "unstable"]


def test_a_mean_field_with_states_loses_stability_where_the_plain_one_does():
    model = MeanField(repeated("prisoners_dilemma", memory=0), QLearning(temperature=1))
    (point,) = bifurcation(model, "gamma", (0.5, 0.9), searches=2).critical_points
    assert (point.kind, point.value) == ("hopf", pytest.approx(0.746152, abs=1e-6))
