"""The library's messages name keywords. On the command line they name flags."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import click

NAMED = 3  # samples in a note
OTHER_NAMES = {"read_samples": "--samples", "estimate_many": "--samples"}
# A user's own text is in single quotes or is a path, and stays as it is.
QUOTED = r"(?<!\w)'[^']*'|^\S+: "
VALUE = r'"[^"]*"|\{"[^"]*": "[^"]*"\}|\w+'


def with_flags(message: str, command: click.Command) -> str:
    return _keywords(command).sub(_as_flag, message)


def tell(message: str) -> None:
    """Write to standard error."""
    root = click.get_current_context().find_root().command
    click.echo("\n".join(with_flags(line, root) for line in message.split("\n")), err=True)


def tell_notes(notes: Mapping[Any, Iterable[str]]) -> None:
    """Each of the samples' notes once, with whom it concerns unless that is all of them."""
    concerned = defaultdict(list)
    for sample, own in notes.items():
        for note in dict.fromkeys(own):
            concerned[note].append(sample)
    for note, samples in concerned.items():
        more = f" and {len(samples) - NAMED:,} more" if samples[NAMED:] else ""
        whom = f" on {', '.join(map(repr, samples[:NAMED]))}{more}"
        tell(f"note{whom if len(samples) < len(notes) else ''}: {note}")


@cache
def _keywords(command: click.Command) -> re.Pattern[str]:
    names = sorted(_flags(command), key=len, reverse=True)
    long_names = "|".join([*OTHER_NAMES, *(name for name in names if "_" in name)])
    return re.compile(rf"{QUOTED}|\b({'|'.join(names)})=({VALUE})?|\b({long_names})\b")


def _flags(command: click.Command) -> set[str]:
    own = {each.name for each in command.params if isinstance(each, click.Option) and each.name}
    return own.union(*map(_flags, getattr(command, "commands", {}).values()))


def _as_flag(found: re.Match[str]) -> str:
    name, value = found[1] or found[3], found[2] or "True"
    if name is None:
        return found[0]
    if name in OTHER_NAMES:
        return OTHER_NAMES[name]
    flag = name.replace("_", "-")
    if value in ("True", "False"):
        return f"--{flag}" if value == "True" else f"--no-{flag}"
    return f"--{flag} " + value.strip('{}"').replace('": "', "=")
