"""Large tables: `simulate` beside a C++ loop that is written for each size of market. It needs g++."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.timing import best_times, heading, row
from faq_agents import QLearning, Schedule, initial_q_values, simulate
from faq_env import logit_bertrand, repeated

ALPHA, GAMMA, DECAY, PATIENCE = 0.15, 0.95, 4e-6, 100_000
GREEDY = QLearning(alpha=ALPHA, gamma=GAMMA, epsilon=Schedule.decay(1.0, DECAY))
BOLTZMANN = QLearning(alpha=ALPHA, gamma=GAMMA, temperature=Schedule.decay(1.0, DECAY, floor=1e-3))
CASES = [
    # name, firms, memory, rule, runs, threads
    ("Two firms, memory 1", 2, 1, GREEDY, 64, 1),
    ("The same on every core", 2, 1, GREEDY, 128, None),
    ("One run", 2, 1, GREEDY, 1, 1),
    ("Three firms", 3, 1, GREEDY, 16, 1),
    ("Memory 2", 2, 2, GREEDY, 16, 1),
    ("Boltzmann play", 2, 1, BOLTZMANN, 32, 1),
]


def compiled_peer(game, rule: QLearning, runs: int, folder: str) -> Callable[[], np.ndarray]:
    sizes = {"FIRMS": game.players, "PRICES": game.shape[0], "MEMORY": game.memory[0]}
    sizes["BOLTZMANN"] = int(rule is BOLTZMANN)
    library = Path(folder, "-".join(map(str, sizes.values())) + ".so")
    source = Path(__file__).parent / "peers/pricing.cpp"
    macros = [f"-D{name}={size}" for name, size in sizes.items()]
    # Only the compiler gets -Ofast. In the linker it would change this whole process's arithmetic.
    speed = ["-Ofast", "-fopenmp-simd"] if rule is BOLTZMANN else ["-O3"]
    compiled = library.with_suffix(".o")
    subprocess.run(
        ["g++", *speed, "-march=native", "-fPIC", "-c", *macros, source, "-o", compiled], check=True
    )
    subprocess.run(["g++", "-shared", compiled, "-lm", "-o", library], check=True)
    learn = ctypes.CDLL(str(library)).learn
    floats, wholes = (np.ctypeslib.ndpointer(kind, flags="C") for kind in (np.float64, np.int64))
    learn.argtypes = [floats, floats, *[ctypes.c_double] * 3, *[ctypes.c_int64] * 3, wholes]
    first_q = np.vstack(initial_q_values(game.stage, GREEDY, q_level="uniform_rivals"))

    def play() -> np.ndarray:
        rounds = np.empty(runs, np.int64)
        learn(game.stage.payoffs, first_q, ALPHA, GAMMA, DECAY, PATIENCE, 10**9, runs, rounds)
        return rounds

    return play


def compare(name: str, game, rule: QLearning, runs: int, threads: int | None, folder: str) -> None:
    theirs, played = compiled_peer(game, rule, runs, folder), {}

    def ours() -> np.ndarray:
        settings = {"q_level": "uniform_rivals", "steps": 10**9, "until_stable": PATIENCE, "records": 2}
        return simulate(game, rule, runs=runs, seed=0, threads=threads, **settings).stopped_at.ravel()

    seconds = best_times([lambda job=job: played.update({job: job()}) for job in (ours, theirs)], repeats=3)
    our_rounds, their_rounds = played[ours], played[theirs]
    error = np.sqrt((our_rounds.var() + their_rounds.var()) / runs)
    if runs > 1 and abs(our_rounds.mean() - their_rounds.mean()) > 5 * error:
        raise SystemExit("the C++ loop does not learn what simulate learns")
    our_rate, their_rate = np.array([our_rounds.sum(), their_rounds.sum()]) / seconds / 1e6
    row(name, runs, f"{our_rate:.0f}", f"{their_rate:.0f}", f"{our_rate / their_rate:.2f}×")


def main() -> None:
    heading("Market with 15 prices", "Runs", "`simulate`, million rounds/s", "C++ on one core", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        for name, firms, memory, *job in CASES:
            compare(name, repeated(logit_bertrand(firms=firms), memory), *job, folder)
