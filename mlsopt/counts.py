"""A sample, as counts over an alphabet."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlsopt._util.arrays import (
    Floats,
    Ints,
    Labels,
    as_numbers,
    is_pandas,
    name_some,
    read_only,
    whole_number,
    whole_numbers,
)
from mlsopt.alphabet import Alphabet, Extent, Kind, Labelled, Texts
from mlsopt.errors import InputError, TooLargeError
from mlsopt.spectrum import Spectrum

AlphabetSize: TypeAlias = int | float | Literal["open", "listed", "chao1"] | None

SINGLETONS_IF_OPEN = 5
NO_SINGLETONS = (
    "No symbol was seen once. If singletons were filtered out, "
    "the unseen symbols are underestimated."
)
LARGEST_MULTIPLICITY = 2**62
LARGEST_ALPHABET = 10**200


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Counts:
    """A sample: how often each symbol of an alphabet was seen.

    Every function that takes counts makes one of these itself. Make your own from observations, a
    histogram or a two-way table, or to pass other data as a reference.

    Parameters
    ----------
    counts : sequence, mapping, Series or Counts
        How often each symbol was seen. A sequence is labelled by position. Repeated labels in a
        Series are summed.

    Attributes
    ----------
    alphabet : Alphabet
        The symbols. Those that have no row are called unlisted, and were not seen.
    n : array of int
        The count of one symbol in each row.
    notes : tuple of str
        What was assumed in reading the sample.

    Examples
    --------
    >>> Counts({"the": 5, "fox": 1}).with_alphabet_size(10)
    Counts(N = 6; alphabet of 10: 2 seen, 8 unlisted)
    """

    alphabet: Alphabet
    n: Ints
    notes: tuple[str, ...] = ()

    def __init__(self, counts: CountsLike) -> None:
        if not isinstance(counts, Counts):
            _check_kind(counts)
            alphabet, values, *_ = Labelled.of(counts, "counts")
            n = whole_numbers(values, alphabet.labels, "counts")
            may_repeat = alphabet.kind is Kind.NAMES and not isinstance(counts, Mapping)
            counts = Counts.from_pairs(alphabet.labels, n) if may_repeat else Counts.on(alphabet, n)
        vars(self).update(vars(counts))

    @classmethod
    def on(cls, alphabet: Alphabet, n: Ints, notes: tuple[str, ...] = ()) -> Counts:
        """Wrap counts that are already checked, without copying them.

        Parameters
        ----------
        alphabet : Alphabet
            The symbols.
        n : array of int64
            One count for each row. It is made read-only.
        notes : tuple of str
            What was assumed so far.

        Returns
        -------
        Counts

        Examples
        --------
        >>> Counts.on(Alphabet.of_names("ab"), np.array([3, 1])).total
        4
        """
        counts = object.__new__(cls)
        vars(counts).update(alphabet=alphabet, n=read_only(n), notes=notes)
        return counts

    @classmethod
    def from_pairs(cls, labels: Labels, counts: ArrayLike) -> Counts:
        """Take labels and counts side by side. Repeated labels are summed, with a note.

        Parameters
        ----------
        labels : sequence
            The symbols' names.
        counts : sequence of int
            One count for each label.

        Returns
        -------
        Counts

        Examples
        --------
        >>> Counts.from_pairs(["oak", "elm", "oak"], [2, 1, 3]).n.tolist()
        [5, 1]
        """
        n = cls(counts).n
        if len(labels) != n.size:
            raise InputError(f"there are {len(labels):,} labels for {n.size:,} counts")
        if len(set(labels)) == n.size:
            return cls.on(Alphabet.of_names(labels), n)
        totals = dict.fromkeys(labels, 0)
        for label, count in zip(labels, n.tolist(), strict=True):
            totals[label] += count
        repeated = [label for label, rows in Counter(labels).items() if rows > 1]
        return cls(totals).with_notes(f"Repeated labels were summed: {name_some(repeated)}.")

    @classmethod
    def from_samples(cls, tokens: Iterable[Hashable]) -> Counts:
        """Count the observations themselves, such as the words of a text.

        Parameters
        ----------
        tokens : iterable
            One symbol for each observation.

        Returns
        -------
        Counts

        Examples
        --------
        >>> Counts.from_samples("to be or not to be".split())
        Counts(N = 6; alphabet of 4: 4 seen)
        """
        if isinstance(tokens, str | bytes):
            raise InputError("tokens must not be one string: pass text.split(), or list(text)")
        if isinstance(tokens, Mapping) or is_pandas(tokens, "DataFrame"):
            raise InputError("tokens must be a flat sequence of symbols, not a mapping or a table")
        try:
            counter = Counter(tokens.tolist() if isinstance(tokens, np.ndarray) else tokens)
        except TypeError as error:
            raise InputError(f"tokens must be a flat sequence of symbols ({error})") from error
        if any(isinstance(token, float) and math.isnan(token) for token in counter):
            raise InputError("a token is NaN; drop missing values, or give them a name")
        return cls(counter)

    @classmethod
    def from_histogram(cls, histogram: Mapping[Any, Any]) -> Counts:
        """Take the counts of counts, which cost nothing however many symbols there are.

        Parameters
        ----------
        histogram : mapping or Series
            From a count r to the number of symbols that were seen r times.

        Returns
        -------
        Counts
            Each row stands for all the symbols with one count, and that count is its label.

        Examples
        --------
        >>> Counts.from_histogram({1: 1000, 2: 300})
        Counts(N = 1,600; alphabet of 1,300: 1,300 seen)
        """
        given = Labelled.of(histogram, "histogram")
        if given.is_bare:
            raise InputError("a histogram must be a mapping {count: number of symbols}")
        keys = given.alphabet.labels
        sizes = whole_numbers(given.values, keys, "histogram", LARGEST_MULTIPLICITY)
        r = whole_numbers(as_numbers(keys, "histogram keys"), keys, "histogram keys")
        if np.unique(r).size < r.size:
            raise InputError("a histogram must list each count once")
        n = cls(r[sizes > 0]).n
        return cls.on(Alphabet(tuple(n.tolist()), Kind.HISTOGRAM, read_only(sizes[sizes > 0])), n)

    @classmethod
    def from_table(cls, table: ArrayLike) -> Counts:
        """Take one sample that is classified in two ways, so that each cell is a symbol.

        Parameters
        ----------
        table : 2-D array or DataFrame
            The count in each cell. A cell's label is the pair of its row and its column.

        Returns
        -------
        Counts
            Its estimates' `p`, and the `p` of constraints, have the table's shape.

        Examples
        --------
        >>> Counts.from_table([[3, 1], [0, 2]])
        Counts(N = 6; alphabet of 4: 3 seen, 1 listed but unseen)
        """
        alphabet, values, *_ = Labelled.of_table(table, "the table")
        return cls.on(alphabet, whole_numbers(values, alphabet.labels, "the table"))

    def with_alphabet_size(self, size: AlphabetSize) -> Counts:
        """The same rows in an alphabet of this total size, or of an unknown one.

        Parameters
        ----------
        size : int, "open", "listed", "chao1" or None
            As `alphabet_size` in `estimate`. None changes nothing.

        Returns
        -------
        Counts

        Examples
        --------
        >>> Counts([3, 1]).with_alphabet_size(5).unlisted
        3
        """
        if size is None:
            return self
        if isinstance(size, str) and size == "open":
            return self.opened(max(self.chao1, self.listed + 1, self.alphabet_size * self.is_open))
        if isinstance(size, str) and size == "chao1":
            note = (
                f"The alphabet size, {self.chao1:,}, is the Chao1 estimate, which tends to be low."
            )
            if self.chao1 < self.listed:
                note = f"Chao1 estimates {self.chao1:,} symbols, and more than that are listed."
            return self.opened(self.chao1, "chao1", note)
        if isinstance(size, str) and size == "listed":
            size = self.listed
        size = whole_number(size, 'alphabet_size (unless "open", "listed" or "chao1")')
        if size > LARGEST_ALPHABET:
            raise TooLargeError(f"alphabet_size is past the limit of {LARGEST_ALPHABET:.0e}")
        if size < self.listed:
            raise InputError(
                f"alphabet_size is {size:,}, below the {self.listed:,} symbols that are listed; "
                "it is the total, seen and unseen"
            )
        return Counts.on(self.alphabet.with_unlisted(size - self.listed), self.n, self.notes)

    def joined(self, other: Alphabet) -> Counts:
        """Add a zero count for each of another alphabet's labels that is new.

        Parameters
        ----------
        other : Alphabet
            The symbols to make rows for.

        Returns
        -------
        Counts

        Examples
        --------
        >>> Counts({"oak": 3}).joined(Alphabet.of_names(["elm", "oak"])).labels
        ('oak', 'elm')
        """
        alphabet = self.alphabet.joined(other)
        if alphabet is self.alphabet:
            return self
        grown = Counts.on(alphabet, np.pad(self.n, (0, len(alphabet) - self.n.size)), self.notes)
        if len(alphabet) < self.n.size + len(other):
            return grown
        return grown.with_notes(f"The sample has none of the labels {name_some(other.labels)}.")

    def match(self, data: Labelled, what: str, size: AlphabetSize = None) -> tuple[Counts, Floats]:
        """Match labelled numbers to this sample, whose alphabet gains their new labels.

        Parameters
        ----------
        data : Labelled
            The numbers, with their own alphabet.
        what : str
            What errors call them.
        size : int or str, optional
            The size to give the joint alphabet.

        Returns
        -------
        Counts
            The sample over the joint alphabet.
        array
            The data's value for each entry of that alphabet.

        Examples
        --------
        >>> Counts({"oak": 3}).match(Labelled.of({"elm": 1, "oak": 2}, "weights"), "weights")[1]
        array([2., 1.])
        """
        counts = (self if data.is_bare else self.joined(data.alphabet)).with_alphabet_size(size)
        return counts, counts.alphabet.entries(counts.alphabet.take(data, what), data.others)

    def over(self, alphabet: Alphabet) -> Counts:
        """The same sample over another alphabet.

        Parameters
        ----------
        alphabet : Alphabet
            It must have all of these labels, in any order.

        Returns
        -------
        Counts

        Examples
        --------
        >>> Counts({"oak": 3}).over(Alphabet.of_names(["elm", "oak"])).n.tolist()
        [0, 3]
        """
        n = alphabet.take(Labelled(self.alphabet, self.n, 0), "the sample")
        return Counts.on(alphabet, n.astype(np.int64), self.notes)

    def with_counts(self, n: Ints) -> Counts:
        """Another sample over the same alphabet.

        Parameters
        ----------
        n : array of int
            One count for each row.

        Returns
        -------
        Counts

        Examples
        --------
        >>> Counts({"oak": 3, "elm": 1}).with_counts(np.array([0, 2])).seen
        1
        """
        return Counts.on(
            self.alphabet, whole_numbers(n, self.alphabet.labels, "counts"), self.notes
        )

    def with_notes(self, *notes: str) -> Counts:
        """The same sample with more notes, which its estimates will carry.

        Parameters
        ----------
        *notes : str
            Whole sentences.

        Returns
        -------
        Counts

        Examples
        --------
        >>> Counts([3, 1]).with_notes("One trap was lost.").notes
        ('One trap was lost.',)
        """
        return Counts.on(self.alphabet, self.n, (*self.notes, *notes)) if notes else self

    @property
    def labels(self) -> Labels:
        """Each row's label."""
        labels = self.alphabet.labels
        return labels.whole if isinstance(labels, Texts) else labels

    @property
    def listed(self) -> int:
        """The number of symbols that the rows stand for."""
        return self.alphabet.listed

    @property
    def unlisted(self) -> int:
        """The number of symbols that have no row."""
        return self.alphabet.unlisted

    @property
    def alphabet_size(self) -> int:
        """The number of symbols, listed or not. If the alphabet is open, a working number."""
        return self.alphabet.size

    @property
    def is_open(self) -> bool:
        """Whether the alphabet's size was stated to be unknown."""
        return self.alphabet.is_open

    @property
    def looks_open(self) -> bool:
        """Whether no size is stated, and the sample plainly comes from a larger alphabet."""
        is_named = self.alphabet.kind in (Kind.NAMES, Kind.HISTOGRAM)
        is_free = is_named and self.alphabet.extent is None and bool(self.n.all())
        return is_free and self.with_count(1) >= SINGLETONS_IF_OPEN

    def with_count(self, r: int) -> int:
        """The number of listed symbols that were seen r times, which is written N_r.

        Parameters
        ----------
        r : int
            The count.

        Returns
        -------
        int

        Examples
        --------
        >>> Counts([3, 1, 1]).with_count(1)
        2
        """
        return self._sum((self.n == r).astype(np.int64))

    @cached_property
    def total(self) -> int:
        """The sample size N."""
        return self._sum(self.n)

    @cached_property
    def seen(self) -> int:
        """The number of symbols with a positive count."""
        return self._sum((self.n > 0).astype(np.int64))

    @cached_property
    def entries(self) -> Ints:
        """The count for each entry of the alphabet."""
        return read_only(self.alphabet.entries(self.n, 0))

    @cached_property
    def spectrum(self) -> Spectrum:
        """The counts of counts."""
        return Spectrum.of(self.entries, self.alphabet.sizes)

    def describe_alphabet(self) -> str:
        """The alphabet's size and its parts, in words.

        Returns
        -------
        str

        Examples
        --------
        >>> Counts([3, 0]).describe_alphabet()
        '2: 1 seen, 1 listed but unseen'
        """
        parts = {
            "seen": self.seen,
            "listed but unseen": self.listed - self.seen,
            "unlisted": self.unlisted,
        }
        detail = ", ".join(f"{size:,} {kind}" for kind, size in parts.items() if size)
        if self.alphabet.extent == "open":
            return f"unknown size: {detail.replace(' unlisted', ' unlisted as a working number')}"
        return f"{self.alphabet_size:,}: {detail}"

    def describe_assumption(self) -> str:
        """Whether the alphabet is taken as open or closed, and its parts, in words.

        Returns
        -------
        str

        Examples
        --------
        >>> Counts([3, 1]).describe_assumption()
        'closed, of 2: 2 seen'
        """
        if self.alphabet.extent == "chao1":
            return f"open, taken as {self.describe_alphabet()}"
        return f"{'open' if self.is_open else 'closed'}, of {self.describe_alphabet()}"

    def __repr__(self) -> str:
        return f"Counts(N = {self.total:,}; alphabet of {self.describe_alphabet()})"

    def _sum(self, values: Ints) -> int:
        """An exact sum over the listed symbols, also where int64 would overflow."""
        if self.alphabet.kind is Kind.HISTOGRAM or int(values.max()) * values.size >= 2**63:
            return int(values.astype(object) @ self.alphabet.multiplicity.astype(object))
        return int(values.sum())

    def opened(self, size: int, extent: Extent = "open", *notes: str) -> Counts:
        """The same rows in an alphabet of unknown size.

        Parameters
        ----------
        size : int
            The working size, which says how many symbols share the unseen mass.
        extent : {"open", "chao1"}
            Where that size came from.
        *notes : str
            Notes to add.

        Returns
        -------
        Counts

        Examples
        --------
        >>> Counts([3, 1]).opened(10).is_open
        True
        """
        notes += (NO_SINGLETONS,) if self.total and not self.with_count(1) else ()
        alphabet = self.alphabet.with_unlisted(max(size - self.listed, 0), extent)
        return Counts.on(alphabet, self.n, tuple(dict.fromkeys(self.notes + notes)))

    @cached_property
    def chao1(self) -> int:
        """Chao's (1984) lower bound on the alphabet's size, rounded up."""
        return self.seen + math.ceil(chao1_unseen(self))


def chao1_unseen(counts: Counts) -> float:
    """The number of symbols that Chao's (1984) bound adds to those seen."""
    once, twice = counts.with_count(1), counts.with_count(2)
    return once**2 / (2 * twice) if twice else once * (once - 1) / 2


def _check_kind(counts: Any) -> None:
    """Name the way in for what is plainly something else."""
    if isinstance(counts, str | PathLike):
        raise InputError(
            f"counts must be numbers, not {type(counts).__name__}; for a file, use read_counts"
        )
    values = counts.to_numpy() if is_pandas(counts, "Series") else counts
    is_flat = isinstance(values, list | tuple) or (type(values) is np.ndarray and values.ndim == 1)
    first = values[0] if is_flat and len(values) else None
    if isinstance(first, str) and not first[:1].isdigit():
        raise InputError(
            f"counts: entry 0 is {str(first)!r}, not a number; "
            "to count observations, use Counts.from_samples"
        )
    if isinstance(first, tuple) and len(first) == 2 and isinstance(first[0], str):
        raise InputError("counts must not be (label, count) pairs; pass them to dict() first")


CountsLike: TypeAlias = Counts | Mapping[Any, Any] | ArrayLike
