"""`mlsopt diversity`."""

from typing import Any

import click

import mlsopt
from mlsopt.cli import inputs, options
from mlsopt.cli.wording import tell, tell_notes

RUNNING_TEXT = (
    "The words are taken as independent draws. Further running text turns to new topics, "
    "and so brings more new words than such draws would."
)


@click.command()
@click.argument("file")
@options.reading
@options.samples
@options.alphabet_size
@options.level
@click.option("--draws", type=float, multiple=True, help="New symbols in this many further draws.")
@click.option("--hill", type=float, multiple=True, help="The Hill number of this order.")
@click.option("--rarefy", type=float, multiple=True, help="Symbols in a sample of this size.")
@click.option("--coverage", type=float, multiple=True, help="The sample size that reaches this.")
@click.option("--bounds", is_flag=True, help="Add the bounds that assume no shape.")
@options.writing
def diversity(file: str, kind: str | None, output: str | None, **flags: Any) -> None:
    """Unseen mass, entropy, richness and new symbols for FILE (- for standard input).

    It writes one row for each sample, with an interval for each answer. The alphabet is open unless
    you give its size. --draws, --hill, --rarefy and --coverage add columns, and may be repeated.
    """
    from mlsopt.diversities.answers import as_row
    from mlsopt.diversities.samples import rows_of

    options.refuse_to_replace(output, file)
    keywords = options.given({name: flags.pop(name) for name in ("alphabet_size", "level")})
    asked = {name: flags.pop(name) for name in ("draws", "hill", "rarefy", "coverage", "bounds")}

    def answers(d: "mlsopt.Diversity") -> dict[str, Any]:
        return _answers(d, **asked)

    if (table := inputs.table_of_samples(file, flags)) is None:
        counts = mlsopt.read_counts(file, **options.given(flags))
        counts = counts.with_notes(RUNNING_TEXT) if flags["format"] == "text" else counts
        result = mlsopt.diversity(counts, **keywords)
        _write({file: as_row(result.counts, answers(result), result.level)}, output, kind)
        tell(repr(result))
    else:
        results = mlsopt.diversity(table, **keywords)
        _write(rows_of(results, answers), output, kind)
        tell_notes({name: counts.notes for name, counts in results.samples.items()})


def _write(rows: dict[Any, dict[str, float]], output: str | None, kind: str | None) -> None:
    """An empty sample's row lacks the answers, so the longest row names the columns."""
    from mlsopt.io.writing import write_table

    names = max(rows.values(), key=len)
    columns = {name: [row.get(name) for row in rows.values()] for name in names}
    write_table({"sample": list(rows), **columns}, output or "-", kind)


def _answers(
    d: "mlsopt.Diversity",
    draws: list[float],
    hill: list[float],
    rarefy: list[float],
    coverage: list[float],
    bounds: bool,
) -> dict[str, Any]:
    answers: dict[str, Any] = d.answers()
    answers |= {f"new_symbols_{each:.15g}": d.new_symbols(each) for each in draws}
    answers |= {f"hill_{each:g}": d.hill(each) for each in hill}
    answers |= {f"rarefaction_{each:.15g}": d.rarefaction(each) for each in rarefy}
    answers |= {f"sample_size_{each:g}": d.sample_size(each) for each in coverage}
    if bounds:
        further = {"": d.counts.total} | {f"_{each:.15g}": each for each in draws}
        answers |= {"unseen_mass_bound": d.bounds.unseen_mass, "richness_bound": d.bounds.richness}
        answers |= {f"new_symbols{k}_bound": d.bounds.new_symbols(m) for k, m in further.items()}
    return answers
