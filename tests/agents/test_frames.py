"""Policies as a table and as a CSV file."""

import random
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from faq_agents import Recording
from faq_agents.policy_csv import read_policies
from faq_env import Game, load_game
from tests.support import games, seeds

HEADER, *ROWS = """step,player,action,probability
0,0,0,0.25
0,0,1,0.75
0,1,0,0.5
0,1,1,0.5
10,0,0,0.125
10,0,1,0.875
10,1,0,1
10,1,1,0""".splitlines()
CLEAN = "\n".join([HEADER, *ROWS, ""])
POLICIES = [[[0.25, 0.75], [0.125, 0.875]], [[0.5, 0.5], [1, 0]]]


def random_recording(game, seed, starts=2, runs=11):
    generator = np.random.default_rng(seed)
    policies = tuple(generator.dirichlet(np.ones(count), (starts, runs, 3)) for count in game.shape)
    return Recording(game, np.array([0, 20, 100]), policies)


def as_lists(recording):
    return recording.steps.tolist(), [policy.tolist() for policy in recording.policies]


def read(folder, text, game="prisoners_dilemma", **options):
    (folder / "log.csv").write_bytes(text.encode())
    return read_policies(folder / "log.csv", game, **options)


def one_policy(*probabilities, actions=None):
    actions = actions or range(len(probabilities))
    return pd.DataFrame({"step": 0, "player": 0, "action": actions, "probability": probabilities})


@given(games, seeds)
def test_each_row_holds_the_probability_of_its_place(game, seed):
    recording = random_recording(game, seed, runs=2)
    frame = recording.to_frame()
    assert list(frame.columns) == ["start", "run", "step", "player", "action", "probability"]
    assert len(frame) == sum(policy.size for policy in recording.policies)
    for start, run, step, player, action, probability in frame.itertuples(index=False):
        assert probability == recording.policies[player][start, run, [0, 20, 100].index(step), action]


@given(games, seeds)
def test_a_shuffled_table_and_its_csv_give_the_policies_back_to_the_bit(tmp_path_factory, game, seed):
    recording = random_recording(game, seed)
    frame = recording.to_frame().sample(frac=1, random_state=seed)
    before = frame.copy()
    assert as_lists(Recording.from_frame(frame, game)) == as_lists(recording)
    assert frame.equals(before)
    assert as_lists(read(tmp_path_factory.getbasetemp(), frame.to_csv(), game)) == as_lists(recording)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.title(),
        'sep=;\nMy "log; of step, player\n\n' + CLEAN,
        re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
        "\n".join([HEADER, *reversed(ROWS)]),
        "\n".join([HEADER, *ROWS[:4], HEADER, *ROWS[4:]]),
        "\n".join(",".join(reversed(line.split(","))) for line in [HEADER, *ROWS]),
        re.sub(
            r"^(\d+),(\d),(\d)",
            lambda m: f"{m[1]}.0,player_{m[2]},{['cooperate', 'Defect'][int(m[3])]}",
            CLEAN,
            flags=re.M,
        ),
    ],
)
def test_a_csv_reads_the_same_however_it_is_saved(tmp_path, text):
    assert as_lists(read(tmp_path, text)) == ([0, 10], [[[policy]] for policy in POLICIES])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column gives the step"),
        ("\n".join(ROWS), "no column gives the step"),
        (HEADER, "the table has no rows"),
        (
            CLEAN.replace("probability", "probabilty"),
            "no column gives the probability.*'action', 'probabilty'.*--column probability=NAME",
        ),
        (CLEAN.replace(HEADER, HEADER + ",Step"), "the step could be 'step' or 'Step'"),
        (CLEAN.replace("step", "run"), "no column gives the step.*--column step=NAME"),
        (CLEAN.replace("0.875", "0.8"), "player 0 at step 10 must sum to 1, but sum to 0.925"),
        (
            CLEAN.replace("0.875", "87.5"),
            "line 7: the probability must be a number from 0 to 1, but is '87.5'",
        ),
        (CLEAN.replace("0.875", "nan"), "line 7: the probability must be a number"),
        (CLEAN.replace(",0.875", ""), "line 7: the probability must be given, but is empty"),
        (CLEAN.replace(".", ","), "line 2: a value is in no named column. Decimal commas"),
        (
            CLEAN.replace("10,", "1.000,"),
            "line 6: the step must be free of thousands separators, but is '1.000'",
        ),
        (CLEAN.replace("10,", "0.5,"), "line 6: the step must be a whole number"),
        (CLEAN.replace("10,1,", "10,2,"), "line 8: the player must be one of 2 players"),
        (CLEAN.replace("10,0,1,", "10,0,2,"), "line 7: the action must be one of player 0's"),
        (
            CLEAN + ROWS[5],
            "player 0 has two policies at step 10.*--column run=NAME",
        ),
        (
            CLEAN.replace(ROWS[2] + "\n", ""),
            r"no row gives .* action 0 \('cooperate'\) of player 1 at step 0",
        ),
        (CLEAN.replace(ROWS[-1], ""), r"no row gives .* action 1 \('defect'\) of player 1 at step 10"),
        (CLEAN + '"' + "x" * 200_000, "EOF inside string"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_csv_is_refused_with_its_name_and_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=f"cannot read '.*log.csv' as a table of policies: .*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize("style", ["{:.2f}", "{:.3g}", "{:.4f}", "{:.6f}"])
@given(games, seeds)
def test_rounded_probabilities_are_accepted_and_made_to_sum_to_one(style, game, seed):
    recording = random_recording(game, seed)
    frame = recording.to_frame()
    rounded = Recording.from_frame(frame.assign(probability=frame.probability.map(style.format)), game)
    for policy, exact in zip(rounded.policies, recording.policies, strict=True):
        assert np.allclose(policy.sum(axis=-1), 1, rtol=0, atol=1e-12)
        assert np.allclose(policy, exact, rtol=0, atol=0.025)


@pytest.mark.parametrize("policy", [(0.5, 0.4), (0.3331, 0.6641), (0.0,) * 300])
def test_a_sum_that_the_digits_do_not_explain_is_refused(policy):
    with pytest.raises(ValueError, match="must sum to 1"):
        Recording.from_frame(one_policy(*policy), Game([np.zeros(len(policy))]))


def test_labels_that_look_like_numbers_are_read_only_where_that_is_clear():
    counted_from_one, swapped = (Game([[0, 0]], actions=[labels]) for labels in (["1", "2"], ["1", "0"]))
    for game, actions in ((counted_from_one, [1, 2]), (counted_from_one, ["0", "1"]), (swapped, [0, 1])):
        recording = Recording.from_frame(one_policy(0.2, 0.8, actions=actions), game)
        assert recording.policies[0].ravel().tolist() == [0.2, 0.8]
    with pytest.raises(ValueError, match="the actions of player 0 are ambiguous"):
        Recording.from_frame(one_policy(0.2, 0.8, actions=["0", "1"]), swapped)


def test_a_missing_value_in_a_frame_is_placed_by_its_row():
    with pytest.raises(ValueError, match="row 1: the probability must be given, but is empty"):
        Recording.from_frame(one_policy(1.0, np.nan), Game([[0, 0]]))


def test_a_missing_row_is_placed_by_the_names_of_its_start_and_run():
    recording = random_recording(load_game("chicken"), 0, runs=2)
    frame = recording.to_frame()
    frame = frame.assign(start=frame.start.map({0: "high", 1: "low"}), run=frame.run + 41)
    assert as_lists(Recording.from_frame(frame, "chicken")) == as_lists(recording)
    with pytest.raises(ValueError, match="player 1 at start low, run 42, step 100"):
        Recording.from_frame(frame[:-1], "chicken")


def test_a_sparse_table_is_refused_without_building_its_grid():
    places = np.arange(20_000)
    frame = pd.DataFrame(
        {"start": places, "run": places, "step": places, "player": 0, "action": 0, "probability": 1}
    )
    with pytest.raises(ValueError, match="no row gives"):
        Recording.from_frame(frame, "chicken")


def test_a_damaged_csv_gives_a_recording_or_one_of_our_own_errors(tmp_path):
    generator = random.Random(0)
    ours = re.compile(
        r".* policies: (line \d+: |no column|no row|player \d has two|the (table|probab)|.*EOF inside)"
    )
    errors = []
    for _ in range(100):
        start = generator.randrange(len(CLEAN))
        piece = generator.choice([*',;"\n\0-.e٣ ', "9" * 400, "inf", ""])
        try:
            read(tmp_path, CLEAN[:start] + piece + CLEAN[start + generator.randint(0, 4) :])
        except ValueError as error:
            errors.append(str(error))
    assert 0 < len(errors) < 100
    assert [error for error in errors if not ours.match(error)] == []
