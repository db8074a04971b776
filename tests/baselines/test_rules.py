import numpy as np
import pytest
from nltk import FreqDist, WittenBellProbDist

import mlsopt
from mlsopt.baselines import natural_oracle
from mlsopt.metrics import kl
from tests.oracles import close

N = [1, 1, 1, 2, 2, 3, 6, 0, 0]


@pytest.mark.parametrize(
    ("method", "weights"),
    [
        ("mle", N),
        ("additive", [2, 2, 2, 3, 3, 4, 7, 1, 1]),
        ("braess-sauer", [2, 2, 2, 2.75, 2.75, 3.75, 6.75, 0.5, 0.5]),
        ("orlitsky-suresh", [2, 2, 2, 2, 2, 3, 6, 2, 2]),
    ],
)
def test_worked_by_hand(method, weights):
    close(mlsopt.estimate(N, method).p, np.array(weights) / sum(weights), 1e-14)


def test_witten_bell_against_nltk():
    peer = WittenBellProbDist(FreqDist({i: n for i, n in enumerate(N) if n}), bins=9)
    close(mlsopt.estimate(N, "witten-bell").p, [peer.prob(i) for i in range(9)], 1e-14)


@pytest.mark.parametrize("seed", range(5))
def test_no_weights_for_the_count_classes_beat_the_natural_oracle(seed):
    rng = np.random.default_rng(seed)
    truth = rng.dirichlet(np.ones(40))
    n = rng.multinomial(60, truth)
    oracle = natural_oracle(n, truth)
    for nudge in rng.lognormal(0, 0.01, (20, n.max() + 1)):
        assert kl(truth, oracle) < kl(truth, oracle.p * nudge[n] / (oracle.p @ nudge[n]))
