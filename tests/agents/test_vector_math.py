import numba
import numpy as np
from scipy.stats import kstest

from faq_agents.jit.vectors.lanes import rows
from faq_agents.jit.vectors.vector_math import exp, log, uniform


@numba.njit
def exp_in_place(array):
    values = rows(array, 8)
    for row in range(len(array)):
        values[row] = exp(values[row])


@numba.njit
def fill_uniform(array, state):
    values = rows(array, 8)
    for row in range(len(array)):
        values[row] = uniform(rows(state, 8))


def test_exp_is_as_accurate_as_numpys():
    powers = np.concatenate([np.linspace(-708, 709, 400_000), np.linspace(-1, 1, 400_000)]).reshape(-1, 8)
    values = powers.copy()
    exp_in_place(values)
    np.testing.assert_array_max_ulp(values, np.exp(powers), maxulp=3)


def test_log_is_as_accurate_as_numpys():
    @numba.njit
    def log_in_place(array):
        values = rows(array, 8)
        for row in range(len(array)):
            values[row] = log(values[row])

    given = np.concatenate([np.geomspace(1e-320, 1e308, 80_000), np.linspace(0.5, 2, 80_000)]).reshape(-1, 8)
    values, edges = given.copy(), np.array([[0, -0.0, -1, np.inf, -np.inf, np.nan, 1, 5e-324]])
    log_in_place(values)
    np.testing.assert_array_max_ulp(values, np.log(given), maxulp=3)
    log_in_place(edges)
    np.testing.assert_allclose(edges[0], [-np.inf, -np.inf, np.nan, np.inf, np.nan, np.nan, 0, -744.44007192])


def test_uniform_gives_the_published_xoshiro256_plus_outputs():
    values = np.empty((10, 8))
    fill_uniform(values, np.repeat(np.array([[1], [2], [3], [4]], np.uint64), 8, axis=1))
    # What the reference implementation gives from the state (1, 2, 3, 4).
    outputs = [5, 211106232532999, 211106635186183, 9223759065350669058, 9250833439874351877]
    assert values[:5, 3].tolist() == [((output >> 12) + 0.5) / 2**52 for output in outputs]


def test_uniform_is_uniform():
    values = np.empty((20_000, 8))
    fill_uniform(values, np.random.PCG64(0).random_raw((4, 8)))
    assert kstest(values.ravel(), "uniform").pvalue > 1e-3
