"""Shortening names so that they fit, and still differ."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, takewhile

from surefoot.core.render import printable

_LEAST_ROOM = 8


def label(text: object, most: int = 32) -> str:
    """Text on one line. A long one loses its middle, since names often differ at the end."""
    line = " ".join(printable(str(text)).split())
    return line if len(line) <= most else f"{line[: most - most // 3 - 1]}…{line[-(most // 3) :]}"


def labels(names: Sequence[object], most: int = 32) -> list[str]:
    """One label for each name, and no two alike for names that differ."""
    lines = [label(name, 10_000) for name in names]
    telling = _without_common_words(list(dict.fromkeys(lines)), most)
    cut = _apart(list(telling.values()), most)
    short = {line: cut[own] for line, own in telling.items()}
    counts, seen = Counter(short.values()), Counter[str]()
    for line, own in short.items():
        if counts[own] > 1:
            seen[own] += 1
            short[line] = f"{label(own, most - 5)} #{seen[own]}"
    return [short[line] for line in lines]


def _without_common_words(lines: list[str], most: int) -> dict[str, str]:
    """Words that most of the long lines share tell little, so they go first."""
    long = [line for line in lines if len(line) > most]
    counts = Counter(word for line in long for word in set(line.split()))
    common = {word for word, count in counts.items() if count > max(len(long) / 2, 2)}
    telling = {line: line for line in lines}
    for line in long:
        runs = groupby(line.split(), common.__contains__)
        telling[line] = "".join("…" if shared else " ".join(words) for shared, words in runs)
    differ = len(set(telling.values()) - {"…"}) == len(lines)
    return telling if differ else {line: line for line in lines}


def _apart(lines: list[str], most: int) -> dict[str, str]:
    """Long lines that start alike lose most of that start, and keep the place where they differ."""
    groups, head = defaultdict(list), most // 2
    for line in lines:
        groups[line[:head] if len(line) > most else line].append(line)
    short = {line: label(line, most) for line in lines}
    for group in groups.values():
        if len(group) == 1 or most < _LEAST_ROOM:
            continue
        alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*group, strict=False))
        shared = "".join(letters[0] for letters in alike)
        # The whole word that differs is kept, unless it is most of the name.
        start = shared.rfind(" ", -head) + 1 or max(len(shared) - 2, 0)
        lead = "" if len(group) == len(lines) else shared[: min(start, most // 4)]
        if start > len(lead) + 1:
            rests = _apart([line[start:] for line in group], most - len(lead) - 1)
            short |= {line: f"{lead}…{rests[line[start:]]}".replace("……", "…") for line in group}
    return short
