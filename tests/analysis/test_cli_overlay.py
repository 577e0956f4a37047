"""How `faq overlay` finds its flow, and what it is told about a log."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from faq_agents import AllActions, Recording, simulate
from faq_analysis import ReplicatorEntropy
from faq_env import load_game
from tests.analysis.commands import faq

GAME = load_game("matching_pennies")

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def write_log(steps, policies):
    recording = Recording(GAME, np.array(steps), tuple(policy[None, None] for policy in policies))
    recording.to_frame().to_csv("log.csv", index=False, float_format="%.6g")


def overlay(options, capsys):
    """The rate that was printed, the rmse that was saved, and all notes."""
    assert faq(f"overlay {options} --out out") == 0
    notes = capsys.readouterr().err
    return float(re.search(r"--rate (\S+)", notes)[1]), pd.read_csv("out/fit.csv").rmse[0], notes


def test_a_record_long_after_the_others_does_not_limit_the_rate(capsys):
    steps = [*range(0, 2001, 100), 10**6]
    write_log(steps, np.array(ReplicatorEntropy(GAME, 0.1, 1e-3).trajectory([(0.8, 0.2)], steps))[:, 0])
    rate, rmse, notes = overlay("log.csv --game matching_pennies --temperature 0.1", capsys)
    assert (rate, rmse < 1e-6, "doubt" in notes) == (1e-3, True, False)


@pytest.mark.parametrize(("temperature", "expected"), [(1e-6, 1e-9), (0, 1e-3)])
def test_hedge_follows_a_cold_flow_or_the_plain_replicator(temperature, expected, capsys):
    logits, policies = np.log([[0.7, 0.3], [0.4, 0.6]]), []
    for _ in range(6001):
        policies.append(softmax(logits, axis=1))
        row, column = policies[-1]
        logits += 1e-3 * np.array([GAME.payoffs[0] @ column, row @ GAME.payoffs[1]])
    write_log(range(0, 6001, 300), np.swapaxes(policies[::300], 0, 1))
    rate, rmse, notes = overlay(f"log.csv --game matching_pennies --temperature {temperature}", capsys)
    assert rate == pytest.approx(expected, rel=1e-3)
    assert (rmse < 1e-3, "doubt" in notes) == (True, False)


def test_the_plain_replicator_does_not_take_the_rate_of_boltzmann_learners(capsys):
    rule = AllActions(alpha=1e-8, temperature=1e-4)
    simulate(GAME, rule, [(0.8, 0.4)], steps=50_000, seed=0).save("run.npz")
    assert overlay("run.npz --temperature 0", capsys)[0] == pytest.approx(1e-4, rel=0.02)


def test_doubts_are_printed(capsys):
    write_log([0, 100, 200], np.array([[[0.8, 0.2], [0.5, 0.5], [0.5, 0.5]]] * 2))
    notes = overlay("log.csv --game matching_pennies --temperature 0.1", capsys)[2]
    assert "In doubt: the data cannot tell the rate" in notes


def test_columns_and_players_settle_an_ambiguous_log(capsys):
    steps = range(0, 1001, 50)
    first, second = np.array(ReplicatorEntropy(GAME, 0.1, 1e-3).trajectory([(0.8, 0.3)], steps))[:, 0, :, 0]
    rows = [f"{step},zoe,{x}\n{step},adam,{y}\n" for step, x, y in zip(steps, first, second, strict=True)]
    Path("log.csv").write_text("when,player,chance\n" + "".join(rows))
    line = "log.csv --game matching_pennies --temperature 0.1 --column step=when --column heads=chance"
    rate, rmse, _ = overlay(f"{line} --players zoe,adam", capsys)
    assert (rate, rmse < 1e-6) == (1e-3, True)
    assert faq(f"overlay {line} --players adam,zoe --out out") == 2
    assert "another experiment" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("log.csv --column step", "takes ROLE=NAME"),
        ("log.csv --column step=a --column step=b", "two names for 'step'"),
        ("run.npz --players a,b", "for a CSV"),
    ],
)
def test_a_mistaken_option_is_named(options, message, capsys):
    assert faq(f"overlay {options}") == 2
    assert message in capsys.readouterr().err
