"""Inputs that break other language-model tools, for every kind of model."""

import numpy as np
import pytest

from mlsopt import InputError, ngram
from tests.ngram.corpus import sentences
from tests.oracles import close

TEXT = sentences(1500, words=300)


@pytest.fixture(
    params=[{}, {"method": "kneser-ney"}, {"tightness": 1}, {"reference": "lower-order"}], ids=str
)
def fit(request):
    return lambda text, order=3, **options: ngram.fit(text, order, **request.param, **options)


def test_one_unknown_test_word(fit):
    score = fit(TEXT).evaluate([["w0", "stranger", "w1"]])
    assert (score.oov, score.tokens) == (1, 4)
    assert score.perplexity_known < score.perplexity < np.inf


def test_the_start_marker_is_never_predicted(fit):
    lm = fit(TEXT)
    assert lm.prob("<s>", ["w0"]) == lm.prob("<s>") == 0
    assert "<s>" not in lm.distribution(["w0"])
    assert lm.evaluate([["w0"]]).tokens == 2
    assert lm.evaluate([["<s>", "w0", "</s>"]]) == lm.evaluate([["w0"]])
    with pytest.raises(InputError, match="sentence 2 has <s> inside"):
        fit([["a"], ["a", "<s>", "b"]])


def test_a_string_where_tokens_are_expected(fit):
    lm = fit(TEXT[:20])
    for misuse in (
        lambda: fit("the red fox"),
        lambda: fit(["the red fox"]),
        lambda: fit(TEXT, vocabulary="abc"),
        lambda: lm.evaluate(["the red fox"]),
        lambda: lm.prob("fox", "the red"),
        lambda: lm.distribution("red"),
    ):
        with pytest.raises(InputError, match="list of tokens"):
            misuse()


@pytest.mark.parametrize(
    "text", [[["a", "b"], ["b", "c"]], [[]], TEXT * 2], ids=["two", "empty", "twice"]
)
@pytest.mark.parametrize("order", [1, 3, 5])
def test_undefined_discounts(fit, text, order):
    lm = fit(text, order)
    row = lm.distribution(["<s>"])
    close(row.p.sum(), 1, 1e-12)
    assert (row.p > 0).all()
    if lm.recipes[-1].reference != "lower-order":
        assert any("discounts undefined" in note for note in lm.notes)


def test_repeated_sentences_do_not_mislead_the_tuning():
    text, test = [*TEXT, *TEXT[1:]], sentences(300, seed=1, words=300)
    default, baseline = (ngram.fit(text, 3, m).evaluate(test) for m in ("mls", "kneser-ney"))
    assert default.perplexity_known < baseline.perplexity_known


def test_numbers_are_not_tokens():
    with pytest.raises(InputError, match="strings"):
        ngram.fit(TEXT[:5]).evaluate([[1, 2]])


def test_a_literal_unk_is_the_unknown_word(fit):
    lm = fit([*TEXT, *[["w0", "<unk>"]] * 50])
    assert lm.prob("stranger", ["<s>", "w0"]) == lm.prob("<unk>", ["<s>", "w0"]) > 0.005
    assert lm.evaluate([["<unk>", "stranger"]]).oov == 2


def test_an_unseen_context_backs_off(fit):
    lm = fit(TEXT)
    close(lm.distribution(["never", "seen"]).p, lm.distribution().p, 1e-15)
    close(lm.distribution(["never", "w0"]).p, lm.distribution(["w0"]).p, 1e-15)
    close(lm.distribution(["never", "seen"]).p.sum(), 1, 1e-12)


def test_a_small_model_does_not_look_better(fit):
    text, test = sentences(6000, words=2000), sentences(300, seed=1, words=2000)
    small, large = fit(text[:5], 2), fit(text, 2)
    assert small.evaluate(test).perplexity < large.evaluate(test).perplexity  # the trap
    scores = ngram.compare({"small": small, "large": large}, test)
    assert scores["small"].oov == scores["large"].oov
    assert scores["small"].perplexity > scores["large"].perplexity
    shared = fit(text[:5], 2, vocabulary=large.vocabulary)
    assert shared.vocabulary == large.vocabulary
    assert shared.evaluate(test).perplexity > large.evaluate(test).perplexity
