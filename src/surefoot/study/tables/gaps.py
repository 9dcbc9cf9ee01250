"""What is said about the gaps in a table."""

from collections.abc import Sequence

from surefoot.core.blocks import counted, listed


def gaps_in_words(
    place: str, first: str, count: int, lines: Sequence[object], noun: str, scenarios: bool
) -> str:
    """One message for all `count` gaps, from the `place` and the text of the `first`."""
    fault = f"{first!r:.60} is not a number" if first else "the cell is empty"
    if count > 1:
        nouns = counted(len(lines), noun)
        fault += f". In all there are {count:,} gaps, in {nouns}: {some_of(lines)}"
    them, those = ("them", f"those {noun}s") if len(lines) > 1 else ("it", f"the {noun}")
    choice = f'write missing = "drop" in the study to leave {those} out'
    return f"{place}: {fault}. Fill {them} in, or {choice if scenarios else f'remove {those}'}."


def some_of(lines: Sequence[object]) -> str:
    shown = [str(line) for line in lines[:10]]
    return listed([*shown, f"{len(lines) - 10:,} more"] if len(lines) > 10 else shown, most=11)
