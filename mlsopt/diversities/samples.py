"""`diversity`, for one sample or for each sample of a table."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from mlsopt._util.progress import progress
from mlsopt.bayes.belief import Quantity, tail
from mlsopt.counts import AlphabetSize, Counts, CountsLike
from mlsopt.diversities.answers import Diversity, as_row
from mlsopt.errors import InputError, UnknownLabelError
from mlsopt.result import LEVEL
from mlsopt.samples import TableLike, is_table, split

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Diversities(Mapping[Hashable, Diversity]):
    """Each sample's `Diversity`, by its name or position."""

    samples: Mapping[Hashable, Counts]
    level: float

    def __getitem__(self, name: Hashable) -> Diversity:
        if name not in self.samples:
            raise UnknownLabelError(name)
        return _of_one(self.samples[name], self.level)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.samples)

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return f"Diversities({len(self):,} samples; see to_frame())"

    def to_frame(
        self, answers: Callable[[Diversity], dict[str, Quantity[float]]] = Diversity.answers
    ) -> pd.DataFrame:
        """One row for each sample. An empty sample's answers are missing values.

        Parameters
        ----------
        answers : callable, optional
            From a sample's `Diversity` to the answers that you want, by name.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import mlsopt
        >>> sites = mlsopt.diversity({"north": {"oak": 9, "elm": 1}, "south": {"ash": 4}})
        >>> sites.to_frame(lambda d: {"in_two": d.rarefaction(2)})["in_two"].round(2).to_dict()
        {'north': 1.2, 'south': 1.0}
        """
        import pandas as pd

        rows = list(rows_of(self, answers).values())
        return pd.DataFrame(rows, pd.Index(list(self), name="sample", tupleize_cols=False))


def rows_of(
    results: Diversities, answers: Callable[[Diversity], dict[str, Quantity[float]]]
) -> dict[Hashable, dict[str, float]]:
    return {
        name: as_row(counts, answers(results[name]) if counts.total else {}, results.level)
        for name, counts in progress(results.samples.items())
    }


def diversity(
    counts: CountsLike | TableLike, *, level: float = LEVEL, alphabet_size: AlphabetSize = None
) -> Any:
    """Estimate what a sample has missed, and how diverse its source is, with intervals.

    The symbols' rates are taken as a Poisson process, whose intensity is averaged over many smooth
    shapes by how well each fits the counts of counts. Draws are taken to be independent.

    Parameters
    ----------
    counts : counts, or a table of samples
        One sample in any form that `estimate` takes, or many in any form that `estimate_many`
        takes. A table has a row for each sample.
    level : float
        The chance that each interval should hold the truth.
    alphabet_size : int, "open" or "listed", optional
        The number of symbols, if it is known. By default the alphabet is open.

    Returns
    -------
    Diversity, or Diversities for a table
        With `unseen_mass`, `coverage`, `entropy`, `richness`, `hill`, `new_symbols`, `rarefaction`,
        `sample_size`, and `bounds` that assume no shape.

    Examples
    --------
    >>> d = diversity([46, 22, 17, 15, 15, 9, 8, 6, 6, 4, 2, 2, 2, 2] + [1] * 12)
    >>> round(d.unseen_mass.value, 2), round(d.entropy.value, 1), d.richness.upper
    (0.07, 3.8, inf)
    """
    tail(level)

    def sized(sample: Counts) -> Counts:
        is_unstated = alphabet_size is None and sample.alphabet.extent is None
        if alphabet_size == "listed" and sample.alphabet.extent is None:
            return sample.with_alphabet_size(sample.alphabet_size)  # a table's zeros are listed too
        return sample.with_alphabet_size("open" if is_unstated else alphabet_size)

    if is_table(counts):
        return Diversities({name: sized(each) for name, each in split(counts).items()}, level)
    return _of_one(sized(Counts(cast(CountsLike, counts))), level)


def _of_one(counts: Counts, level: float) -> Diversity:
    if not np.any(counts.n):
        raise InputError("the counts are all zero, and an empty sample says nothing of its source")
    return Diversity(counts, level)
