"""Files in and out. docs/command-line.md describes the formats."""

from mlsopt.io.read import read_counts, read_reference, read_samples, read_sentences
from mlsopt.io.saved import read_estimate, write_estimate

__all__ = [
    "read_counts",
    "read_estimate",
    "read_reference",
    "read_samples",
    "read_sentences",
    "write_estimate",
]
