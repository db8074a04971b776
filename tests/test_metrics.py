import numpy as np
import pytest
from scipy import stats

import mlsopt
from mlsopt import Counts, InputError, metrics
from tests.oracles import close

FIT = mlsopt.estimate([5, 2, 1], "additive", alphabet_size=6)
DENSE = np.array([6, 3, 2, 1, 1, 1]) / 14
TRUTH = np.array([0.4, 0.3, 0.1, 0.15, 0.05, 0])


def test_unlisted_symbols_count_as_if_listed():
    close(metrics.entropy(FIT), stats.entropy(DENSE, base=2), 1e-14)
    close(metrics.kl(TRUTH, FIT), stats.entropy(TRUTH, DENSE, base=2), 1e-13)
    close(metrics.kl(TRUTH[:5], FIT), stats.entropy(TRUTH, DENSE, base=2), 1e-13)
    close(metrics.l1(FIT, TRUTH), np.abs(TRUTH - DENSE).sum(), 1e-14)
    assert metrics.kl(FIT, TRUTH) == np.inf


def test_histogram_rows_count_for_all_their_symbols():
    counts = Counts.from_histogram({1: 3, 4: 1})
    a, b = (mlsopt.estimate(counts, "additive", beta=beta, alphabet_size=6) for beta in (1, 2))
    close(metrics.kl(a, b), stats.entropy([2, 2, 2, 5, 1, 1], [3, 3, 3, 6, 2, 2], base=2), 1e-12)


def test_code_length_is_divergence_plus_entropy():
    test = np.array([8, 6, 2, 3, 1, 0])
    close(metrics.code_length(FIT, test), metrics.kl(TRUTH, FIT) + metrics.entropy(TRUTH), 1e-14)


def test_code_length_by_label():
    fit = mlsopt.estimate({"a": 3, "b": 1}, "additive", alphabet_size=4)
    assert metrics.code_length(fit, {"new": 1, "a": 3}) == 1.5
    with pytest.raises(InputError, match="alphabet_size of at least 5"):
        metrics.code_length(fit, {"x": 1, "y": 1, "z": 1})


def test_a_tiny_divergence_keeps_its_digits():
    close(metrics.kl([0.5 + 2**-30, 0.5 - 2**-30], [0.5, 0.5]), 2**-59 / np.log(2), 1e-5)


def test_mismatches_are_refused():
    with pytest.raises(InputError, match="sum to 1"):
        metrics.entropy([3, 1])
    with pytest.raises(InputError, match="alphabets differ"):
        metrics.kl(FIT, mlsopt.estimate([5, 2, 1], alphabet_size=7))
    with pytest.raises(InputError, match="by position"):
        metrics.code_length(FIT, {"0": 3})
