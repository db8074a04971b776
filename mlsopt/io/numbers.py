"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from mlsopt.errors import InputError

SPACERS = " '\u00a0\u202f\u2009\u2019"  # thousands marks that cannot be decimal marks
GROUPED = rf"\d{{1,3}}([{SPACERS},.]\d{{3}})+([.,]\d+)?"
NUMBER = re.compile(rf"\s*[-+]?((\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?|{GROUPED})\s*")
EITHER_MARK = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "inf"}


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def parse(
    cells: Sequence[str], where: Callable[[int], str], thousands: str | None, whole: bool = True
) -> NDArray[np.int64] | NDArray[np.float64]:
    """Non-negative numbers, whole unless told otherwise. `where(i)` places cell i for an error."""
    with suppress(ValueError, OverflowError):
        plain = np.array(cells, dtype=np.int64)
        if plain.min() >= 0:
            return plain
    distinct = [cell.strip() for cell in set(cells)]
    # 1.000 is one if every number has three decimals, or some other number has decimals.
    has_decimals = all(cell[-4:] == ".000" for cell in distinct) or any(
        re.fullmatch(r"(0|\d{4,})\.\d+|\d+\.(\d{1,2}|\d{4,})", cell) for cell in distinct
    )
    values = {}
    for cell in dict.fromkeys(cells):
        try:
            values[cell] = _value(cell.strip(), thousands, whole, has_decimals)
        except InputError as error:
            raise InputError(f"{where(cells.index(cell))}: {cell!r} {error}") from None
    return np.array([values[cell] for cell in cells], dtype=float)


def _value(cell: str, thousands: str | None, whole: bool, has_decimals: bool) -> float:
    if not is_number(cell):
        raise InputError(
            "is not a number; write 0 for a symbol that was not seen, "
            "or say --header if this is a header below titles"
        )
    if thousands is None and EITHER_MARK.fullmatch(cell) and not (has_decimals and "." in cell):
        raise InputError(
            "is ambiguous: name the mark that groups thousands with --thousands , or --thousands ."
        )
    if thousands and re.search(rf"{re.escape(thousands)}(?!\d{{3}}(\D|$))", cell):
        raise InputError(f"does not have {thousands!r} between thousands")
    try:
        value = float(re.sub(f"[{SPACERS}{thousands or ''}]", "", cell).replace(",", "."))
    except ValueError:
        raise InputError("needs --thousands , or --thousands . to be read") from None
    if value < 0:
        raise InputError("is negative")
    if whole and not value.is_integer():
        raise InputError("is not a whole number; give counts, not proportions")
    return value
