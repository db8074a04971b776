"""`ngram.fit`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from mlsopt._util.arrays import whole_number
from mlsopt._util.progress import progress
from mlsopt.errors import InputError
from mlsopt.mls.problem import check_tightness, is_auto
from mlsopt.ngram import counting, text, tuning
from mlsopt.ngram.model import LanguageModel
from mlsopt.ngram.text import Sentences
from mlsopt.ngram.training import Builder, Recipe

HIGHEST_ORDER = 5
TOO_LITTLE = "There are too few distinct sentences to hold out, so the reference is Kneser-Ney."
# Each reference, and the counts that it takes below the top order.
REFERENCES = {"fitted": "blended", "kneser-ney": "continuation", "lower-order": "raw"}


def fit(
    sentences: Sentences,
    order: int = 3,
    method: str = "mls",
    *,
    reference: str | None = None,
    tightness: float | str | Sequence[float | None] | None = None,
    vocabulary: Iterable[str] | None = None,
) -> LanguageModel:
    """Fit a back-off language model.

    Each context's reference interpolates with the order below, and is then projected onto the set
    of that context's counts, as Jedynak and Khudanpur (2005) propose.

    Parameters
    ----------
    sentences : iterable of lists of str
        The training text.
    order : int
        From 1 to 5.
    method : {"mls", "kneser-ney"}
        The second is interpolated modified Kneser-Ney (Chen and Goodman, 1998), with no projection.
    reference : {"fitted", "kneser-ney", "lower-order"}, optional
        By default "fitted", or "kneser-ney" if you give a tightness. "fitted" learns its discounts
        on held-out sentences, and lets similar words share what follows them.
    tightness : float, or one for each order from the lowest, optional
        1 is strict, and None in a list leaves an order unprojected. By default, or with "auto",
        it is chosen by leave-one-out likelihood.
    vocabulary : iterable of str, optional
        The words to know. Any other is `<unk>`. By default, those of the training text.

    Returns
    -------
    LanguageModel

    Examples
    --------
    >>> lm = fit([["the", "red", "fox"], ["the", "red", "hen"]], order=2, tightness=1)
    >>> lm.prob("red", ["the"]) > 2 * lm.prob("fox", ["the"])
    True
    """
    if whole_number(order, "order") > HIGHEST_ORDER:
        raise InputError(f"order must be from 1 to {HIGHEST_ORDER}, not {order}")
    if method not in ("mls", "kneser-ney"):
        raise InputError(f"method must be 'mls' or 'kneser-ney', not {method!r}")
    if method == "kneser-ney" and (reference is not None or tightness is not None):
        raise InputError("reference and tightness go with method 'mls'")
    tightness = None if is_auto(tightness) else tightness
    is_chosen = method == "mls" and tightness is None
    reference = reference or ("fitted" if is_chosen else "kneser-ney")
    if not isinstance(reference, str) or reference not in REFERENCES:
        raise InputError(f"reference must be one of {', '.join(REFERENCES)}, not {reference!r}")
    recipes = _recipes(int(order), reference, tightness)

    numbers, stream = text.learn(sentences, vocabulary)
    notes = []
    if reference == "fitted":
        if parts := tuning.split(stream):
            with threadpool_limits(1, "blas"):  # on small matrices, threads stall a busy machine
                recipes = tuning.tune(*parts, len(numbers), recipes)
        else:
            notes.append(TOO_LITTLE)
            recipes = _recipes(int(order), "kneser-ney", tightness)
    builder = Builder(counting.count(stream, int(order), len(numbers)))
    for n, recipe in enumerate(progress(list(recipes))):
        # Unigrams from Kneser-Ney gain nothing by projection, and would lose their room for <unk>.
        recipes[n] = builder.add(
            recipe, choose_tightness=is_chosen and (n > 0 or reference == "lower-order")
        )
    return LanguageModel(numbers, tuple(builder.levels), tuple(recipes), (*notes, *builder.notes))


def _recipes(order: int, reference: str, tightness: Any) -> list[Recipe]:
    values = list(tightness) if isinstance(tightness, Iterable) else [tightness] * order
    if len(values) != order:
        raise InputError(f"tightness must be one number, or one for each of the {order} orders")
    recipes = []
    for n, value in enumerate(values, 1):
        counts = "raw" if n == order else REFERENCES[reference]
        value = None if value is None else check_tightness(value)
        recipes.append(Recipe(reference, counts, value, is_tilted=n == 2 and reference == "fitted"))
    # Held-out words that are known say nothing of how much the unigrams should leave for others.
    return [replace(recipes[0], reference=reference.replace("fitted", "kneser-ney")), *recipes[1:]]
