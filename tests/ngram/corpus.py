import numpy as np


def sentences(size, seed=0, words=40):
    """Text from a sparse random chain, so that some words are conspicuously absent in context."""
    rng, law = np.random.default_rng(seed), 1 / np.arange(1, words + 1)
    chain = law * np.random.default_rng(99).gamma(0.3, size=(words, words))
    chain = np.cumsum(chain / chain.sum(axis=1, keepdims=True), axis=1)
    lines = []
    for length in rng.integers(1, 12, size):
        state, line = 0, []
        for u in rng.random(length):
            line.append(f"w{(state := np.searchsorted(chain[state], u))}")
        lines.append(line)
    return lines
