"""Counts of counts: all that an estimator which ignores labels can know of a sample."""

from dataclasses import dataclass

import numpy as np

from mlsopt.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Spectrum:
    """`size[c]` symbols were seen `r[c]` times, and row i belongs to class `index[i]`.

    Classes ascend along the last axis. The first is r = 0, empty or not, and the last is always
    empty, so every seen class has two neighbours. A table of samples adds a leading axis, and
    pads with more empty classes.
    """

    r: Floats
    size: Floats
    index: Ints

    @classmethod
    def of(cls, n: Ints, multiplicity: Floats) -> "Spectrum":
        r, index = _distinct(n)
        size = np.bincount(index, multiplicity, minlength=r.size + 1)
        return cls(np.append(r, r[-1] + 1.0), size.astype(float, copy=False), index)

    @classmethod
    def of_table(cls, n: Ints, multiplicity: Floats) -> "Spectrum":
        """The spectra of a table's rows. `index` points into the flattened classes."""
        values, code = _distinct(n.ravel())
        offsets = np.arange(len(n)) * values.size
        keys, key = _distinct(np.append(code.reshape(n.shape) + offsets[:, None], offsets))
        sample = keys // values.size
        column = np.arange(keys.size) - key[n.size :][sample]
        width = int(column.max()) + 2
        r = np.tile(values[-1] + 1.0 + np.arange(width), (len(n), 1))
        r[sample, column] = values[keys % values.size]
        index = (sample * width + column)[key[: n.size]]
        size = np.bincount(index, np.tile(multiplicity, len(n)), r.size).astype(float, copy=False)
        return cls(r, size.reshape(r.shape), index.reshape(n.shape))

    @property
    def total(self) -> Floats:
        """The sample size N, shaped to broadcast against the classes."""
        return self.sum(self.r)

    def sum(self, values: Floats | float) -> Floats:
        """Add one value for each class over all symbols."""
        total: Floats = (self.size * values).sum(axis=-1, keepdims=True)
        return total

    def size_above(self) -> Floats:
        """N_{r+1} for each class r."""
        above = np.zeros_like(self.size)
        above[..., :-1] = self.size[..., 1:] * (np.diff(self.r) == 1)
        return above

    def spread(self, values: Floats) -> Floats:
        """One value for each class -> one value for each row."""
        return values.ravel()[self.index]


def _distinct(n: Ints) -> tuple[Ints, Ints]:
    """The distinct counts, zero included, and each count's place among them."""
    largest = int(n.max())
    if largest > 4 * n.size + 1000:
        r = np.union1d(n, [0])
        return r, np.searchsorted(r, n)
    present = np.zeros(largest + 1, dtype=bool)
    present[n] = present[0] = True
    r = np.flatnonzero(present)
    place = np.empty(largest + 1, dtype=np.int64)
    place[r] = np.arange(r.size)
    return r, place[n]
