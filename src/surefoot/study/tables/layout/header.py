"""Finding the header among a file's titles and notes, and the columns' names in its rows."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from surefoot.core.errors import InputError, check_limit
from surefoot.study.tables.cells import Amount, filled, folded, is_gap, tidy
from surefoot.study.tables.doubts import DoubtError
from surefoot.study.tables.grid import SAMPLE_ROWS, Grid, Row, cell_at
from surefoot.study.tables.measures import is_figure
from surefoot.study.tables.vocabulary import direction_of, is_unit

MOST_COLUMNS = 16_384
MOST_HEADER_ROWS = 4
# Rows of weights, directions and thresholds that may stand above the header.
MOST_ROWS_ABOVE = 7


def find_header(grid: Grid, wanted: Sequence[str]) -> range:
    """The header's rows, as far as they can be told without the data below."""
    sample = grid.rows[:SAMPLE_ROWS]
    check_limit("columns", max(map(len, sample)), MOST_COLUMNS)
    if stated := grid.source.header_rows:
        for line in stated:
            if line not in grid.lines:
                raise InputError(f"header = {line}, but that {grid.noun} is empty or past the end.")
        found = range(grid.lines.index(stated[0]), grid.lines.index(stated[-1]) + 1)
        return found if len(found) > 1 else _with_groups(grid, found.start)
    if (index := row_with(sample, wanted)) is None:
        index = _likeliest(grid.part(0, SAMPLE_ROWS))
    return _with_groups(grid, index)


def row_with(rows: Sequence[Row], wanted: Sequence[str]) -> int | None:
    names = set(map(folded, wanted))
    holding = (index for index, row in enumerate(rows) if names <= set(map(folded, row)))
    return next(holding, None) if names else None


def _likeliest(grid: Grid) -> int:
    rows = list(grid.rows)
    index = _past_preamble(grid, _first_full_row(rows))
    for below in range(index, min(index + MOST_ROWS_ABOVE + 1, len(rows) - 1)):
        if _heads(rows[below], rows[below + 1 :]) and not _describes(rows[below]):
            lower = rows[below + 1]
            units = _heads(lower, rows[below + 2 :]) and _units(rows[below]) > 0.5 >= _units(lower)
            return below + units
        if not (_is_numbers(rows[below]) or _describes(rows[below])) or _are_years(rows[below]):
            break
    if not _is_data(rows[index]):
        return index
    if index == 1 and len(rows[0]) + 1 == len(rows[1]) > 2 and not any(map(is_figure, rows[0])):
        return 0  # The header is one cell short, and the rows' widths will show it.
    if index > 1 and _together_head(rows[index - 2 : index], rows[index]):
        return index - 1
    line = grid.lines[index]
    raise DoubtError(
        f"{grid.noun} {line} holds numbers where the columns' names should be. Add a row of names "
        "above it, unless these are the names.",
        {"take them as names": {"header": line}},
    )


def _first_full_row(rows: Sequence[Row]) -> int:
    places = [set(filled(row)) for row in rows]
    numeric = [any(Amount(cell).values for cell in row) for row in rows]
    # Lines of prose do not show how wide the table is, however many there are.
    prose = [len(own) == 1 and not number for own, number in zip(places, numeric, strict=True)]
    voters = [own for own, line in zip(places, prose, strict=True) if not line]
    voters = voters if any(numeric) else places
    counts = Counter(place for row in voters for place in row)
    usual = sorted(place for place, count in counts.items() if 2 * count >= len(voters))
    if len(usual) < 2:
        index = max(numeric.index(True) - 1, 0) if any(numeric) else 0
        return index - 1 if index and _describes(rows[index]) else index
    # The names' own column often has no heading.
    full = [len(row & set(usual[1:])) > 0.7 * len(usual[1:]) for row in places]
    first = full.index(True) if any(full) else 0
    # In a narrow table, a note such as `Author | Lee` fills a row too.
    for index in range(first + 1, len(rows) - 1):
        if numeric[index]:
            break
        if numeric[index + 1] and places[index] > places[first] and not _describes(rows[index]):
            return index
    return first


def _past_preamble(grid: Grid, first: int) -> int:
    """Prose with commas fills rows too, but an empty row parts it from the header."""
    figures = [any(Amount(cell).values for cell in row[1:]) for row in grid.rows]
    data = next((i for i in range(first, len(grid) - 1) if figures[i] and figures[i + 1]), first)
    for index in range(data - 1, max(first, data - MOST_HEADER_ROWS), -1):
        row = grid.rows[index]
        if grid.follows_gap(index) and _heads(row, grid.rows[data:]) and not _describes(row):
            return index
    return first


def _heads(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has words, and no figures, above the figures that soon follow."""
    data = next((own for own in below[:MOST_ROWS_ABOVE] if any(map(is_figure, own[1:]))), ())
    over = [cell_at(row, place) for place in filled(data) if place and is_figure(data[place])]
    words = sum(not is_gap(cell) for cell in over)
    return words > 0.7 * len(over) and not any(Amount(cell).values for cell in over)


def _units(row: Row) -> float:
    """The share of the row's cells, but for its label, that are units."""
    places = filled(row)
    return sum(is_unit(row[place]) for place in places[1:]) / max(len(places) - 1, 1)


def _together_head(rows: Sequence[Row], data: Row) -> bool:
    merged = [tidy(cell_at(rows[1], p)) or cell_at(rows[0], p) for p in range(len(data))]
    return _heads(merged, [data])


def _describes(row: Row) -> bool:
    """Whether the row gives directions or units. A header may well read `Cost, Benefit`."""
    cells = [row[place] for place in filled(row)]
    cells = cells[1:] or cells
    if all(map(direction_of, cells)):
        marks = {folded(cell)[:3] for cell in cells}
        return len(marks) < len(cells) or marks <= {"min", "max", "+", "-"}
    # Columns may be called `x, y, t` or `Days, Stars` too.
    names = all((len(text) == 1 and text.isalpha()) or text.istitle() for text in map(tidy, cells))
    return not names and all(is_unit(cell) or is_gap(cell) for cell in cells)


def _numbers_of(row: Row) -> list[float]:
    """The row's numbers, where it holds nothing else but a name."""
    amounts = [list(Amount(row[place]).values.values()) for place in filled(row)]
    numbers = amounts if amounts[0] else amounts[1:]
    return [each[0] for each in numbers] if all(numbers) else []


def _is_numbers(row: Row) -> bool:
    return bool(_numbers_of(row))


def _are_years(row: Row) -> bool:
    numbers = _numbers_of(row)
    return bool(numbers) and all(number in range(1800, 2200) for number in numbers)


def _is_data(row: Row) -> bool:
    """Numbers that name columns, such as years or hours, go in even steps."""
    if not (numbers := _numbers_of(row)):
        return False
    steps = {round(b - a, 9) for a, b in pairwise(numbers)}
    return not (steps in ({1}, {-1}) or (len(steps) == 1 and len(numbers) > 2 and steps != {0}))


def _with_groups(grid: Grid, index: int) -> range:
    """The row, and those just above it that supply the names it lacks or repeats."""
    start = index
    while start and index - start + 1 < MOST_HEADER_ROWS and not grid.follows_gap(start):
        above, block = grid.rows[start - 1], grid.rows[start : index + 1]
        below = filled(grid.rows[min(index + 1, len(grid) - 1)])
        if is_complete(block, below[1:]) or not any(filled(above[1:])) or _describes(above):
            break
        if _is_numbers(above) and not _are_years(above):
            break
        start -= 1
    return range(start, index + 1)


def is_complete(header: Sequence[Row], places: Sequence[int]) -> bool:
    """Whether these rows give the column at each of `places` a name of its own."""
    joined = _joined(header, max(places, default=0) + 1)
    return len({folded(joined[place]) for place in places} - {""}) == len(places)


def _parts(header: Sequence[Row], width: int) -> list[list[str]]:
    """Each column's headings from the top. A merged heading is held by its first cell alone."""
    cells = [[tidy(cell_at(row, place)) for place in range(width)] for row in header]
    for level, row in enumerate(cells[:-1]):
        for place in range(2, width):
            if not row[place] and any(lower[place] for lower in cells[level + 1 :]):
                row[place] = row[place - 1]
    return [[row[place] for row in cells if row[place]] for place in range(width)]


def _joined(header: Sequence[Row], width: int) -> list[str]:
    return [" ".join(dict.fromkeys(parts)) for parts in _parts(header, width)]


def headings(
    header: Sequence[Row], units: Sequence[Row], width: int
) -> tuple[list[str], list[list[str]]]:
    """Each column's name, and the other spellings that a study may use for it.

    The name is the lowest heading, or where two columns share that, all of them joined.
    """
    parts, joined = _parts(header, width), _joined([*header, *units], width)
    top = [tidy(cell_at(header[0], place)) for place in range(width)] if header else []
    lowest = [own[-1] if own else "" for own in parts]
    if len(header) > 1 and is_complete(header[:1], [p for p in range(width) if parts[p]][1:]):
        lowest = [name or low for name, low in zip(top, lowest, strict=True)]
    counts = Counter(map(folded, lowest))
    names = [
        (whole if counts[folded(name)] > 1 else name) or f"column {place + 1}"
        for place, (name, whole) in enumerate(zip(lowest, joined, strict=True))
    ]
    if len(header) + len(units) < 2:
        return names, []
    numbered = (f"column {place + 1}" for place in range(width))
    both = _joined(header, width)
    return names, [
        [*own, *others] for own, *others in zip(parts, both, joined, numbered, strict=True)
    ]
