"""Counts and references from users' files."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from mlsopt.counts import Counts
from mlsopt.errors import InputError
from mlsopt.io import cells, saved
from mlsopt.io.files import PathLike, Source, opened
from mlsopt.io.layout import Layout
from mlsopt.io.table import table_of
from mlsopt.result import Estimate

FORMATS = ("counts", "histogram", "text")


def read_counts(
    path: PathLike,
    format: str | None = None,
    *,
    column: str | int | None = None,
    row: str | int | None = None,
    lowercase: bool = False,
    encoding: str | None = None,
    **table_options: Any,
) -> Counts:
    """Read one sample from a file, which may be gzip or .xlsx, or from standard input ("-").

    `format` is "counts" (labelled, or a bare column), "histogram" or "text". It can be left out
    for counts that are not ambiguous. `column` or `row` picks a sample from a wide table, by name
    or by number from 1. The table options are `label`, `header`, `delimiter`, `thousands` and
    `sheet`; each keyword is also a flag of `mlsopt estimate`. Labels are always strings.
    """
    with opened(path, encoding) as source:
        counts = _read(source, format, column, row, lowercase, False, table_options)
    assert not isinstance(counts, dict)
    return counts.counts if isinstance(counts, Estimate) else counts


def read_reference(
    path: PathLike,
    format: str | None = None,
    *,
    column: str | int | None = None,
    row: str | int | None = None,
    lowercase: bool = False,
    encoding: str | None = None,
    **table_options: Any,
) -> Estimate | Counts | dict[str, float]:
    """Read a saved estimate, other data (whole numbers, or text), or weights (any fractions)."""
    with opened(path, encoding) as source:
        return _read(source, format, column, row, lowercase, True, table_options)


def read_samples(
    path: PathLike, by: str = "columns", *, encoding: str | None = None, **table_options: Any
) -> dict[str, Counts]:
    """Read every sample of a wide table, whose samples are its "columns" or its "rows"."""
    if by not in ("columns", "rows"):
        raise InputError(f"samples are in 'columns' or 'rows', not {by!r}")
    with opened(path, encoding) as source:
        layout = _layout(source, None, is_wide=True, **table_options)
        samples: dict[str, Counts] = {}
        for name, counts in layout.samples(by):
            if name in samples:
                raise InputError(f"two samples are named {name!r}")
            samples[name] = counts.with_notes(*source.notes, *layout.table.notes)
        return samples


def sentences(source: Source, lowercase: bool = False) -> Iterator[list[str]]:
    """The words of each line that has any."""
    if source.is_workbook:
        raise InputError("a workbook is not running text")
    lines = (source.text.lower() if lowercase else source.text).split("\n")
    return filter(None, map(str.split, lines))


def _read(
    source: Source,
    format: str | None,
    column: str | int | None,
    row: str | int | None,
    lowercase: bool,
    weights_allowed: bool,
    table_options: dict[str, Any],
) -> Estimate | Counts | dict[str, float]:
    if format not in (None, *FORMATS):
        raise InputError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
    if row is not None and (column is not None or format == "histogram"):
        raise InputError("--row cannot go with --column or with a histogram")
    if format == "text":
        if column is not None or row is not None:
            raise InputError("running text has no columns or rows to choose")
        words = Counter(word for sentence in sentences(source, lowercase) for word in sentence)
        return Counts(words).with_notes(*source.notes)
    if lowercase:
        raise InputError("--lowercase goes with --format text")
    if column is None and row is None and (estimate := saved.parse(source)) is not None:
        return estimate

    layout = _layout(source, column, column is not None or row is not None, **table_options)
    if format == "histogram":
        counts = layout.histogram(column)
    elif row is not None:
        counts = layout.by_row(row)
    else:
        chosen = layout.count_column(column, is_counts=format == "counts")
        if weights_allowed and ((values := layout.values(chosen, whole=False)) % 1).any():
            weights: dict[str, float] = {}
            for label, weight in zip(layout.labels([chosen])[0], values.tolist(), strict=True):
                weights[label] = weights.get(label, 0.0) + weight
            return weights
        counts = layout.by_column(chosen)
    return counts.with_notes(*source.notes, *layout.table.notes)


def _layout(
    source: Source,
    column: str | int | None,
    is_wide: bool,
    *,
    label: str | int | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    thousands: str | None = None,
    sheet: str | None = None,
) -> Layout:
    if thousands not in (None, ",", "."):
        raise InputError(f"--thousands must be a comma or a full stop, not {thousands!r}")
    rows, delimiter = cells.split(source, delimiter, sheet)
    table = table_of(rows, delimiter, header)
    is_unsure = header is None and table.header is None and is_wide
    if is_unsure and len(table.numeric) > 1 and len(table.columns) > 2:
        top = [cells[0].strip() for cells in table.columns]
        if str(column) not in top or (str(column).isdecimal() and int(str(column)) <= len(top)):
            raise InputError(
                f"line {table.lines[0]} could be counts or samples' names; "
                "say --header or --no-header"
            )
        table = table_of(rows, delimiter, True)
    return Layout(table, label, thousands)
