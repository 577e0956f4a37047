"""The analysis at the usual size and at ten times it: time and memory should grow no faster than the job."""

import io
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.timing import best_times, heading, row, some_game
from faq_agents import FAQ, QLearning, Recording, random_starts, simulate
from faq_analysis import MeanField, ReplicatorEntropy, basins, bifurcation, fit, overlay

GAME = "matching_pennies"


def recorded(starts=8, runs=16, records=101):
    return simulate(GAME, FAQ(beta=0.01), random_starts(GAME, starts, 0), "neutral", 50_000, runs, records, 0)


def draw(recording):
    overlay(recording).figure.savefig(io.BytesIO())
    plt.close()


def predict(starts):
    return MeanField(GAME, QLearning()).predict(random_starts(GAME, starts, 0))


def jobs(size, folder):
    saved, path = recorded(runs=160 * size), folder / f"{size}.npz"
    saved.save(path)
    stag_hunt = ReplicatorEntropy("stag_hunt")
    return {
        "`fit`, 8 starts": partial(fit, recorded(starts=8 * size)),
        "`fit`, 16 runs": partial(fit, recorded(runs=16 * size)),
        "`fit`, 101 records": partial(fit, recorded(records=101 * size)),
        "`predict`, 8 starts": partial(predict, 8 * size),
        "`prediction.std`, 8 starts": lambda: predict(8 * size).std,
        "`rest_points`, 9 joint actions": lambda: ReplicatorEntropy(
            some_game(*{1: (3, 3), 10: (9, 10)}[size])
        ).rest_points(),
        "`bifurcation`, one decade of τ": partial(
            bifurcation, stag_hunt, "temperature", (0.1, 10.0 ** (size - 1))
        ),
        "`basins`, 10,000 starts": partial(basins, stag_hunt, round(100 * size**0.5)),
        "`overlay` and `savefig`, 16 runs": partial(draw, recorded(runs=16 * size)),
        "`save`, 1,280 runs": partial(saved.save, path),
        "`load`, 1,280 runs": partial(Recording.load, path),
    }


def peak_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    heading("Job, and what grows", "Usual size, ms", "Ten times, ms", "Usual size, MB", "Ten times, MB")
    with tempfile.TemporaryDirectory() as folder:
        usual, large = jobs(1, Path(folder)), jobs(10, Path(folder))
        for name in usual:
            pair = [usual[name], large[name]]
            times = [f"{seconds * 1e3:,.0f}" for seconds in best_times(pair, repeats=2)]
            row(name, *times, *(f"{peak_megabytes(job):.1f}" for job in pair))
