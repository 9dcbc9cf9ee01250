"""`surefoot init`: a first study for a table, with questions where there is a terminal."""

import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from surefoot.cli.paths import argument, seen_from
from surefoot.cli.terminal import say
from surefoot.core.blocks import listed
from surefoot.core.errors import InputError
from surefoot.study.files.saving import write_new
from surefoot.study.files.starter import Starter
from surefoot.study.keys import TableSource, as_list
from surefoot.study.result import reading_in_words
from surefoot.study.tables.cells import tidy
from surefoot.study.tables.columns import Column
from surefoot.study.tables.doubts import DoubtError
from surefoot.study.tables.frame import blaming_encoding
from surefoot.study.tables.reading import read_table
from surefoot.study.tables.table import Table

_REPLIES = {"more": "max", "max": "max", "+": "max", "less": "min", "min": "min", "-": "min"}


def start_study(
    table_path: Path,
    path: Path,
    kind: str,
    reading: Mapping[str, Any],
    directions: Mapping[str, Sequence[str]],
) -> None:
    """`directions` has the texts that were given to --min and to --max."""
    if kind == "scenario" and any(directions.values()):
        raise InputError("--min and --max are for criteria, and a scenario study has none.")
    keys = {key: value for key, value in reading.items() if value is not None}
    source = TableSource.of({"file": seen_from(path.parent, table_path), **keys})
    wanted = [name for texts in directions.values() for text in texts for name in text.split(",")]
    asking = is_terminal() and not path.exists()
    while True:
        try:
            table = read_table(table_path, source, wanted, scenarios=kind == "scenario")
            with blaming_encoding([table]):
                starter = Starter(table, kind, _by_column(table, directions))
            break
        except DoubtError as doubt:
            if not (chosen := _choice(doubt) if asking else None):
                raise _with_options(doubt) from None
            source = TableSource.of(source.model_dump(exclude_none=True) | dict(chosen))
    say(f"Read {reading_in_words(table.how_read())}.")
    for remark in starter.remarks():
        say(remark)
    if asking:
        _ask(starter)
    write_new({path: starter.text().encode()})
    if unstated := [repr(column.name) for column in starter.unstated]:
        say(f'Nothing says which way is better for {listed(unstated, 30)}, so the study has "?".')
    step = "Write your model in it" if kind == "scenario" else "Check it"
    step = 'Replace each "?" in it' if unstated else step
    say(f"Wrote {path}. {step}, then: surefoot run {argument(path)}")


def is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def numbers_in(option: str, text: str | None) -> list[int] | None:
    """The rows of an option such as `--skip 2,7`."""
    if text is not None and not re.fullmatch(r" *[1-9]\d{0,8} *(, *[1-9]\d{0,8} *)*", text):
        raise InputError(f"{option} takes row numbers, such as 2 or 2,7, not {text!r}.")
    return None if text is None else [int(each) for each in text.split(",")]


def _by_column(table: Table, directions: Mapping[str, Sequence[str]]) -> dict[str, str]:
    stated: dict[str, str] = {}
    for way, texts in directions.items():
        for name in (name for text in texts for name in _names(table, text)):
            if stated.setdefault(table.columns[table.position(name)], way) != way:
                raise InputError(f"{name!r} is given to both --min and --max. Choose one.")
    return stated


def _names(table: Table, text: str) -> list[str]:
    """Commas part the names, but for those inside a column's own name."""
    pieces, names = text.split(","), []
    while pieces:
        fits = (
            n for n in range(len(pieces), 0, -1) if table.find(",".join(pieces[:n])) is not None
        )
        count = next(fits, 1)
        names.append(",".join(pieces[:count]).strip())
        del pieces[:count]
    return [name for name in names if name]


def _with_options(doubt: DoubtError) -> InputError:
    """There is no study yet, so the keys that settle the doubt are offered as options."""

    def option(key: str, value: Any) -> str:
        if isinstance(value, bool):
            return f"--{'' if value else 'no-'}{key}"
        return f"--{key} {','.join(map(str, as_list(value)))}"

    ways = [
        f"{' '.join(option(*pair) for pair in keys.items())} to {wish}"
        for wish, keys in doubt.choices.items()
    ]
    return InputError(f"{doubt.cause} Add {', or '.join(ways)}.")


def _choice(doubt: DoubtError) -> Mapping[str, Any] | None:
    """The keys that the user picks, or None for no answer."""
    ways = dict(zip("123456789", doubt.choices, strict=False))
    say(doubt.cause)
    with suppress(EOFError):
        menu = ", ".join(f"{number} to {wish}" for number, wish in ways.items())
        while ways and (reply := input(f"Type {menu}, or Enter to stop: ").strip()):
            if reply in ways:
                return doubt.choices[ways[reply]]
    return None


def _ask(starter: Starter) -> None:
    if starter.unstated:
        say('\nPress Enter to decide later, or type "skip" to leave a column out.')
    for column in starter.unstated:
        try:
            while not _answered(starter, column, input(_question(starter.table, column)).strip()):
                pass
        except EOFError:
            break


def _question(table: Table, column: Column) -> str:
    if column.kind == "words":
        menu = "  ".join(f"{number} {word}" for number, word in enumerate(column.words, 1))
        say(f"{column.name}: {menu}")
        return "Type all the numbers, worst first: "
    say(f"{column.name}: {', '.join(map(tidy, table.cells(table.position(column.name), 3)))}")
    return 'Which is better, "more" or "less"? '


def _answered(starter: Starter, column: Column, reply: str) -> bool:
    order = [int(number) - 1 for number in re.findall(r"\d{1,3}", reply)]
    if reply.lower() == "skip":
        starter.directions[column.name] = None
    elif column.kind == "words" and sorted(order) == list(range(len(column.words))):
        starter.orders[column.name] = [column.words[place] for place in order]
    elif column.kind == "numbers" and reply.lower() in _REPLIES:
        starter.directions[column.name] = _REPLIES[reply.lower()]
    else:
        return not reply
    return True
