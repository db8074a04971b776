"""Options that several commands share."""

import os
import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Any, TypeVar

import click

from mlsopt.errors import InputError
from mlsopt.io.options import FORMATS

Command = TypeVar("Command", bound=Callable[..., Any])


class MethodName(click.types.StringParamType):
    """Lists the table of methods in --help, and loads it no earlier."""

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        from mlsopt.methods import METHODS

        return f"[{'|'.join(['mls', *METHODS])}]"


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def refuse_to_replace(output: str | None, *inputs: str | None) -> None:
    for path in filter(os.path.isfile, filter(None, inputs)):
        if output and os.path.isfile(output) and os.path.samefile(output, path):
            raise InputError(f"{output}: the output would replace an input")


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}


def number_or_auto(text: str) -> float | str:
    return text if text == "auto" else float(text)


def _alphabet_size(_context: Any, _parameter: Any, text: str | None) -> int | str | None:
    if text is None or text in ("open", "listed", "chao1"):
        return text
    if power := re.fullmatch(r"(\d{1,6})(?:\*\*|\^)(\d{1,3})", text):
        return int(int(power[1]) ** int(power[2]))
    try:
        size = Decimal(text)
        if size.adjusted() < 1000 and size == size.to_integral_value():
            return int(size)
    except (InvalidOperation, OverflowError):
        pass
    raise click.BadParameter(
        f"{text!r} is not a size such as 80000, 1e6 or 4**31, or open, listed or chao1"
    )


def _pairs(_context: Any, _parameter: Any, texts: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [text.partition("=") for text in texts]
    if not all(mark for _, mark, _ in pairs) or len({name for name, *_ in pairs}) < len(pairs):
        raise click.BadParameter("write COLUMN=VALUE, once for each column")
    return {name: value for name, _, value in pairs} or None


alphabet_size = click.option(
    "--alphabet-size",
    metavar="K",
    callback=_alphabet_size,
    help="All symbols, seen or not: 80000, 1e6, 4**31; open if unknown; listed; or chao1.",
)
lowercase = click.option("--lowercase", is_flag=True, default=None, help="Fold the case of text.")
encoding = click.option("--encoding", help="If not UTF-8, UTF-16 or Windows-1252.")
level = click.option("--level", type=float, help="Of the intervals.  [default: 0.9]")
reading = together(
    click.option("--format", type=click.Choice(FORMATS), help="Counts, if left out."),
    click.option("--column", help="The column of counts: a name, or a number from 1."),
    click.option("--row", help="The sample's row in a wide table: a name or a number."),
    click.option("--label", help="The column that names the rows, or none."),
    click.option(
        "--where",
        metavar="COLUMN=VALUE",
        multiple=True,
        callback=_pairs,
        help="Keep only these rows.",
    ),
    click.option("--drop", metavar="NAME", multiple=True, help="Leave a column or a row out."),
    click.option(
        "--keep", metavar="NAME", multiple=True, help="Count what looks like a total or a year."
    ),
    click.option("--header/--no-header", default=None, help="Whether a line names the columns."),
    click.option("--delimiter", help="tab, comma, semicolon, space, or a character."),
    click.option("--quotes/--no-quotes", default=None, help="Whether quote marks enclose cells."),
    click.option("--thousands", type=click.Choice([",", "."]), help="The mark in 1,234 or 1.234."),
    click.option("--sheet", help="The sheet of a workbook."),
    lowercase,
    encoding,
)
samples = together(
    click.option(
        "--samples", type=click.Choice(["columns", "rows"]), help="Take every sample of a table."
    ),
    click.option("--sample-column", help="In a long table, the column that names the samples."),
)
referring = together(
    click.option(
        "--reference", metavar="NAME|FILE", help="uniform, zipf, others, a method, or a file."
    ),
    click.option("--reference-format", type=click.Choice(FORMATS), help="As --format."),
    click.option("--reference-column", help="As --column."),
    click.option("--reference-label", help="As --label."),
    click.option("--reference-unlisted", type=float, help="The weight of a symbol that it lacks."),
)
writing = together(
    click.option("--json", "kind", flag_value="json", default=None, help="Write JSON."),
    click.option("--csv", "kind", flag_value="csv", default=None, help="Write CSV."),
    click.option(
        "-o", "--output", metavar="FILE", help="A .tsv, .csv, .json or .xlsx file to write."
    ),
)
