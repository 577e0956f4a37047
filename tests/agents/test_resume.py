"""n + m steps equal n steps, saved, loaded and continued for m."""

import dataclasses

import numpy as np
import pytest

import faq_env
from faq_agents import FAQ, AllActions, QLearning, Recording, Schedule, resume, simulate, train
from tests.support import SquareRoot, game_of_shape, interior_start, seat

GAME = game_of_shape((2, 3))
WAVE = Schedule([0, 200, 900], [0.2, 1.0, 0.1], "geometric")
RULES = {
    "plain": [FAQ(alpha=0.1, beta=0.1), QLearning(alpha=0.1, temperature=0.01)],
    "scheduled": [AllActions(alpha=0.01, temperature=WAVE), QLearning(alpha=WAVE / 10, epsilon=WAVE)],
    "lenient": [FAQ(alpha=0.1, beta=0.1, leniency=7, temperature=WAVE), QLearning(alpha=0.1, leniency=3)],
    "own": [SquareRoot(alpha=0.01, floor=0.1, temperature=WAVE), FAQ()],
}
RECORDS = [0, 100, 333, 500, 1000]


def through_a_file(recording, folder):
    recording.save(folder / "part.npz")
    return Recording.load(folder / "part.npz")


def assert_same(recording, whole):
    for name in ("steps", "policies", "q_values", "play_counts", "seed", "rules"):
        np.testing.assert_equal(getattr(recording, name), getattr(whole, name))
    np.testing.assert_equal(dataclasses.astuple(recording.checkpoint), dataclasses.astuple(whole.checkpoint))


@pytest.mark.parametrize("stop", [333, 401])
@pytest.mark.parametrize("name", RULES)
def test_simulate(name, stop, tmp_path):
    starts = None if name == "scheduled" else [interior_start(GAME, seed) for seed in (0, 1)]
    arguments = {"starts": starts, "runs": 21, "seed": 4, "count_play": name != "plain"}
    whole = simulate(GAME, RULES[name], steps=1000, records=RECORDS, **arguments)
    part = through_a_file(simulate(GAME, RULES[name], steps=stop, records=RECORDS[:3], **arguments), tmp_path)
    later = [step for step in RECORDS if step >= stop]
    for _ in range(2):
        assert_same(resume(part, 1000 - stop, later, rules=RULES[name] if name == "own" else None), whole)


@pytest.mark.parametrize("one_shot", [False, True])
@pytest.mark.parametrize("name", RULES)
def test_train(name, one_shot, tmp_path):
    env, rules = faq_env.parallel_env(GAME, one_shot=one_shot, full_feedback=True), RULES[name]
    whole = train(env, seat(env, rules), 1000, RECORDS, seed=4, count_play=True)
    part = through_a_file(train(env, seat(env, rules), 401, RECORDS[:3], seed=4, count_play=True), tmp_path)
    assert_same(train(env, seat(env, rules), 599, RECORDS[3:], resume=part), whole)
    assert whole.play_counts.sum(axis=(-1, -2)).ravel().tolist() == RECORDS


def test_a_rule_whose_code_has_changed_is_refused(tmp_path, monkeypatch):
    part = through_a_file(simulate(GAME, RULES["own"], steps=5), tmp_path)
    monkeypatch.setattr(SquareRoot, "step_size", staticmethod(lambda probability, alpha, floor: alpha))
    with pytest.raises(ValueError, match="and their code"):
        resume(part, 5, rules=RULES["own"])


def test_a_path_in_place_of_a_recording_is_told_how_to_be_opened():
    env = faq_env.parallel_env(GAME)
    with pytest.raises(TypeError, match=r"recording must be a Recording, not 'run.npz'. Recording.load"):
        resume("run.npz", 10)
    with pytest.raises(TypeError, match="resume must be a Recording"):
        train(env, seat(env, [FAQ()] * 2), 5, resume="run.npz")


def test_what_cannot_be_continued_says_why():
    env = faq_env.parallel_env(GAME)
    simulated, trained = simulate(GAME, FAQ(), steps=5), train(env, seat(env, [FAQ()] * 2), 5)
    for call, message in [
        (lambda: resume(trained, 5), r"train\(…, resume=recording\)"),
        (lambda: resume(simulated, 5, rules=FAQ(beta=0.5)), "its own rules"),
        (lambda: resume(simulated, 5, records=[2]), "from 5 to 10, not 2"),
        (lambda: resume(simulate(GAME, FAQ(), steps=5, keep_runs=False), 5), "with every run kept"),
        (lambda: train(env, seat(env, [FAQ()] * 2), 5, resume=simulated), r"resume\(recording, steps\)"),
        (lambda: train(env, seat(env, [FAQ()] * 2), 5, count_play=True, resume=trained), "change none"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
