import dataclasses
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faq_agents import FAQ, QLearning, Recording, Schedule, WoLFPHC, resume, simulate, train
from faq_env import Game, parallel_env, repeated
from tests.support import ROOT, SquareRoot, game_of_shape, games, seat


def small(game=None, rules=None):
    return simulate(game or game_of_shape((2, 3)), rules or [FAQ(), QLearning()], steps=10, runs=2, records=3)


def reloaded(recording, folder):
    recording.save(folder / "run.npz")
    return Recording.load(folder / "run.npz")


def rewritten(folder, header=(), **arrays):
    """The path of a good file in which some header entries or arrays are replaced."""
    path = folder / "run.npz"
    small().save(path)
    with np.load(path) as file:
        contents = {**file, "header": json.dumps(json.loads(file["header"].item()) | dict(header)), **arrays}
    np.savez(path, **{name: array for name, array in contents.items() if array is not None})
    return path


@given(games, st.text())
def test_everything_survives_a_save_and_a_load(tmp_path_factory, game, name):
    recording = small(Game(game.payoffs, name), [FAQ(beta=0.3), QLearning(), FAQ()][: game.players])
    loaded = reloaded(recording, tmp_path_factory.mktemp("saved"))
    assert (loaded.game, loaded.rules, loaded.seed) == (recording.game, recording.rules, recording.seed)
    np.testing.assert_equal(
        (loaded.steps, loaded.policies, loaded.q_values),
        (recording.steps, recording.policies, recording.q_values),
    )


def test_a_file_of_format_version_1_opens_whole_and_goes_on():
    recording = Recording.load(ROOT / "tests/agents/version_1.npz")
    cooling = Schedule([0, 20], [1.0, 0.5], "geometric")
    rules = (
        FAQ(alpha=0.5, beta=0.25, temperature=cooling, leniency=3),
        QLearning(alpha=0.5, gamma=0, epsilon=0.5),
    )
    again = simulate("stag_hunt", rules, [(0.25, 0.5)], steps=20, runs=2, records=3, seed=7, count_play=True)
    assert (recording.game, recording.rules, recording.seed) == (again.game, rules, 7)
    for ours, theirs in ((recording, again), (resume(recording, 10, 2), resume(again, 10, 2))):
        np.testing.assert_equal((ours.steps, ours.play_counts), (theirs.steps, theirs.play_counts))
        np.testing.assert_allclose(
            ours.policies + ours.q_values, theirs.policies + theirs.q_values, rtol=1e-12
        )


@pytest.mark.parametrize("episode", [None, {"rounds": 1}, {"rounds": 1, "ended": False, "generator": 5}])
def test_a_checkpoint_of_train_must_say_where_its_episode_stands(episode):
    env = parallel_env(repeated("chicken"))
    recording = train(env, seat(env, [FAQ()] * 2), 5)
    with pytest.raises((ValueError, TypeError), match=r"bookmark|state must be a dict"):
        dataclasses.replace(recording, checkpoint=dataclasses.replace(recording.checkpoint, episode=episode))


@pytest.mark.parametrize("following", [-1.0, 3.7, 4.0])
def test_a_lenient_checkpoint_must_name_the_games_observations(following):
    recording = small(repeated("chicken"), QLearning(leniency=2))
    recording.checkpoint.slots[0]["following"][0, 0, 0] = following
    with pytest.raises(ValueError, match="names an observation"):
        dataclasses.replace(recording)


def test_a_patience_past_every_step_is_read_as_one_that_cannot_overflow(tmp_path):
    stops = {"stopped_at": np.full((1, 2), 10), "converged": np.zeros((1, 2), bool)}
    path = rewritten(tmp_path, {"until_stable": 2**63 - 1}, changed_at=np.ones(2, np.int64), **stops)
    assert 2**53 < Recording.load(path).stops.until_stable < 2**62


def test_policies_alone_survive(tmp_path):
    loaded = reloaded(dataclasses.replace(small(), traces={}, rules=None, seed=None), tmp_path)
    assert (loaded.q_values, loaded.rules, loaded.seed, loaded.runs) == (None, None, None, 2)


def test_a_users_rule_loads_without_its_code_and_saves_again(tmp_path):
    loaded = reloaded(small(rules=SquareRoot(alpha=0.01, floor=0.1, temperature=2)), tmp_path)
    rule = loaded.rules[0]
    assert (rule.name, rule.parameters, rule.rate, rule.temperature) == (
        "SquareRoot",
        {"floor": 0.1},
        0.01,
        2,
    )
    assert reloaded(loaded, tmp_path).rules == loaded.rules
    with pytest.raises(ValueError, match="your own 'SquareRoot'"):
        small(rules=rule)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"header": {"format_version": 99}}, "format version 99.*Upgrade"),
        ({"header": {"rules": []}}, "rules takes one value"),
        ({"q_values_0": None}, "'q_values_0' is missing"),
        ({"extra": np.zeros(1)}, "'extra' is no part"),
        ({"steps": None}, "'steps' is missing"),
        ({"steps": np.array([0, 5, 5])}, "rising"),
        ({"policies_1": np.full((1, 2, 3, 3), 0.5)}, "policies_1 must sum to 1"),
        ({"q_values_1": np.zeros((1, 2, 4, 3))}, r"q_values must have the shapes"),
        ({"states": np.array([0, 10**9])}, "not of these runs"),
        ({"generators": np.zeros((2, 4), np.uint64)}, "generator of zeros"),
        (
            {
                "header": {"until_stable": 5},
                "changed_at": np.zeros(2, np.int64),
                "stopped_at": np.full((1, 2), 10),
                "converged": np.zeros((1, 2), bool),
            },
            "which runs have stopped",
        ),
        ({"payoffs": np.array([print], dtype=object)}, "wrong type of data"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, changes, message):
    with pytest.raises(ValueError, match=f"run.npz.*{message}"):
        Recording.load(rewritten(tmp_path, **changes))


@settings(max_examples=200)
@given(st.data())
def test_any_value_anywhere_in_the_header_loads_or_gives_our_error(tmp_path_factory, data):
    with np.load(ROOT / "tests/agents/version_1.npz") as file:
        arrays = dict(file)
    header = parent = json.loads(arrays["header"].item())
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not isinstance(parent[key], dict | list) or not data.draw(st.integers(0, 3)):
            break
        parent = parent[key]
    parent[key] = data.draw(
        st.sampled_from([None, True, -1, 10**400, np.nan, "", "x", [], [[]], {}, {"schedule": 1}])
    )
    path = tmp_path_factory.getbasetemp() / "header.npz"
    np.savez(path, **arrays | {"header": json.dumps(header)})
    try:
        outcome = Recording.load(path).runs == 2
    except ValueError as error:
        outcome = str(error).startswith("cannot read")
    assert outcome


def test_an_array_that_claims_more_than_the_file_holds_is_not_allocated(tmp_path):
    path, claim = rewritten(tmp_path, payoffs=None), io.BytesIO()
    np.lib.format.write_array_header_1_0(claim, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("payoffs.npy", claim.getvalue())
    with pytest.raises(ValueError, match="more than the file holds"):
        Recording.load(path)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.floats(0, 0.9999), st.binary(max_size=4)), min_size=1, max_size=3))
def test_a_damaged_file_gives_our_error_or_the_true_contents(tmp_path_factory, damage):
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    recording = small()
    recording.save(path)
    data = bytearray(path.read_bytes())
    for place, replacement in damage:
        first = int(place * len(data))
        data[first : first + max(len(replacement), 1)] = replacement
    path.write_bytes(data)
    try:
        outcome = np.array_equal(Recording.load(path).q_values[1], recording.q_values[1])
    except ValueError as error:
        outcome = str(error).startswith("cannot read")
    assert outcome


def test_a_summary_of_format_version_1_opens_whole():
    rules = [FAQ(alpha=0.1, beta=0.1), SquareRoot(alpha=0.01, floor=0.1)]
    again = simulate(game_of_shape((2, 3)), rules, steps=20, runs=3, records=2, seed=7, keep_runs=False)
    old = Recording.load(ROOT / "tests/agents/version_1_summary.npz")
    for ours, theirs in zip(
        *((*r.mean, *r.std, *r.q_values, *r.spread.q_values) for r in (old, again)), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)
    assert (old.runs, old.rules[1].parameters, old.rules[1].rate) == (3, {"floor": 0.1}, 0.01)


def test_train_goes_on_from_format_version_1_with_rewards_half_collected():
    rules = [FAQ(alpha=0.1, beta=0.1, leniency=5), SquareRoot(alpha=0.01, floor=0.1)]
    env = parallel_env(game_of_shape((2, 3)), one_shot=True)
    old = Recording.load(ROOT / "tests/agents/version_1_train.npz")
    assert old.checkpoint.slots[0]["collected"].any()
    resumed, whole = (
        train(env, seat(env, rules), 77, 2, resume=old),
        train(env, seat(env, rules), 100, 2, seed=7),
    )
    for ours, theirs in zip(resumed.q_values, whole.q_values, strict=True):
        np.testing.assert_allclose(ours[0, 0, -1], theirs[0, 0, -1], rtol=1e-12)


def test_a_file_of_format_version_2_opens_whole_and_goes_on():
    rules = (WoLFPHC(), QLearning(alpha=0.5, epsilon=0.5, batch=4))
    settings = {"runs": 2, "records": 2, "seed": 7, "count_play": True, "until_stable": 15}
    whole = simulate(repeated("stag_hunt", (1, 2)), rules, steps=40, **settings)
    resumed = resume(Recording.load(ROOT / "tests/agents/version_2.npz"), 30, 2)
    assert (resumed.game, resumed.rules, resumed.steps.tolist()) == (whole.game, rules, [0, 10, 40])
    np.testing.assert_equal(
        (resumed.stopped_at, resumed.play_counts[:, :, -1]), (whole.stopped_at, whole.play_counts[:, :, -1])
    )
    np.testing.assert_allclose(resumed.q_values[1][:, :, -1], whole.q_values[1][:, :, -1], rtol=1e-12)
