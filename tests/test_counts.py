import dataclasses
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import mlsopt
from mlsopt import Counts, InputError
from mlsopt.methods import METHODS
from tests.oracles import close


def test_every_kind_of_input_gives_the_same_counts():
    tokens = list("abacab")
    for counts in (Counter(tokens), pd.Series(tokens).value_counts(), Counts.from_samples(tokens)):
        assert (Counts(counts).labels, Counts(counts).n.tolist()) == (("a", "b", "c"), [3, 2, 1])
    for counts in ([3, 2, 1], np.array([3, 2, 1], np.uint8), iter((3, 2, 1)), range(3, 0, -1)):
        assert Counts(counts).n.tolist() == [3, 2, 1]


def test_repeated_labels_are_summed_with_a_note():
    fit = mlsopt.estimate(pd.Series([1, 2, 5], index=["a", "b", "a"]), "mle")
    assert dict(fit) == {"a": 0.75, "b": 0.25}
    assert "summed: 'a'" in fit.notes[0]


@pytest.mark.parametrize("tokens", ["a string", [["nested"]], [], {"a": 5}, [1.0, np.nan]])
def test_tokens_must_be_a_flat_sequence(tokens):
    with pytest.raises(InputError):
        Counts.from_samples(tokens)


@pytest.mark.parametrize("method", ["mls", *METHODS])
def test_a_histogram_is_the_same_as_its_symbols(method):
    histogram = {1: 30, 2: 12, 3: 5, 7: 2, 20: 1}
    symbols = np.repeat(list(histogram), list(histogram.values()))
    packed = mlsopt.estimate(Counts.from_histogram(histogram), method, alphabet_size=90)
    listed = mlsopt.estimate(symbols, method, alphabet_size=90)
    close([packed[r] for r in symbols], listed.p, 1e-7)
    close([packed.unseen_mass, packed.entropy], [listed.unseen_mass, listed.entropy], 1e-7)


@pytest.mark.parametrize(
    ("n", "k"), [([1] * 6 + [2, 2, 9], 18), ([1] * 4 + [5], 11), ([3, 0, 0], 3)]
)
def test_chao1(n, k):
    fit = mlsopt.estimate(n, alphabet_size="chao1")
    assert fit.alphabet_size == k
    assert "Chao1" in fit.notes[0]


def test_results_are_immutable_and_own_their_data():
    n, q = np.array([5, 2, 1]), np.ones(3)
    fit = mlsopt.estimate(n, reference=q, solver="exact")
    n[0], q[0] = 0, 100
    with pytest.raises(ValueError, match="read-only"):
        fit.p[0] = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.solver = "other"
    assert fit.counts.total == 8
    close(fit.divergence, np.dot([0.5, 0.3, 0.2], np.log([1.5, 0.9, 0.6])), 1e-12)
    assert pickle.loads(pickle.dumps(fit)) == fit


def test_looking_up_and_showing_an_estimate():
    fit = mlsopt.estimate({"<b>": 3, "x": 1}, "additive", alphabet_size=4)
    assert (fit["<b>"], fit.p_unlisted, fit.unseen_mass) == (0.5, 0.125, 0.25)
    with pytest.raises(KeyError):
        fit["absent"]
    assert fit.to_frame().to_numpy().tolist()[-1] == ["", 0, 0.125, 2]
    assert "4: 2 seen, 2 unlisted" in repr(fit)
    assert "&lt;b&gt;" in fit._repr_html_()
    assert "<b>" not in fit._repr_html_()
