import ctypes
import signal
import threading

import numpy as np
import pytest

from faq_agents.jit.caching import keeping_ctrl_c
from faq_analysis import Flow, Replicator, ReplicatorEntropy, basins, bifurcation, lyapunov_exponents
from faq_analysis.numerics import solvers
from faq_env.support.progress import watched_by
from tests.support import game_of_shape


class StopError(Exception):
    pass


def stop_after(check_ins):
    left = iter(range(check_ins))

    def watcher():
        if next(left, None) is None:
            raise StopError

    return watched_by(watcher)


@pytest.mark.parametrize(
    "work",
    [
        lambda: Replicator("matching_pennies").trajectory([(0.8, 0.3)], [1e9]),
        lambda: ReplicatorEntropy(game_of_shape((9, 9)), 0.01).rest_points(),
        lambda: Replicator(game_of_shape((7, 7))).rest_points(),
        lambda: Replicator(game_of_shape((4, 4, 4))).rest_points(),
    ],
)
def test_a_watcher_can_stop_long_work(work):
    with stop_after(10), pytest.raises(StopError):
        work()


@pytest.mark.parametrize(
    "work",
    [
        lambda flow, progress: basins(flow, 200, progress=progress),
        lambda flow, progress: bifurcation(flow, "temperature", progress=progress),
        lambda flow, progress: lyapunov_exponents(flow, (0.3, 0.6), 100, progress=progress),
    ],
)
def test_progress_rises_in_many_steps_from_zero_to_one(work):
    shares = []
    work(ReplicatorEntropy("stag_hunt"), shares.append)
    assert (shares[0], shares[-1], shares) == (0, 1, sorted(shares))
    assert len(set(shares)) > 10


def test_ctrl_c_inside_a_callback_from_c_is_not_lost():
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), keeping_ctrl_c():
            ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
    finally:
        signal.signal(signal.SIGINT, handler)


def test_a_thread_that_waits_for_the_solver_can_be_stopped():
    stopped = []

    def wait():
        with stop_after(2), pytest.raises(StopError):
            Flow.from_velocity("stag_hunt", lambda x, u: x * (u - x @ u)).trajectory(None, np.ones(1))
        stopped.append(True)

    with solvers._our_turn():
        thread = threading.Thread(target=wait)
        thread.start()
        thread.join(60)
        assert stopped
