"""Rows of a spreadsheet that are about the entries, such as totals, and are none themselves."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats

_STATISTICS: dict[str, Callable[..., Any]] = {
    "(grand |sub-?)?tota(l|ls|al|le|ux|lt)|sum|summ[ae]|suma|somm[ae]|gesamt(summe)?|insgesamt"
    "|razem|итого|всего|合計|合计|总计": np.sum,
    "average|avg|mean|mittelwert|durchschnitt|moyenne|media|média|promedio|gemiddelde|среднее"
    "|平均": np.mean,
    "m[eé]dian[ae]?": np.median,
    "sd|std|stdev|standard deviation": partial(np.std, ddof=1),
    "min|minimum": np.min,
    "max|maximum": np.max,
}


def statistic_named(label: str) -> Callable[..., Any] | None:
    fitting = (words for words in _STATISTICS if re.match(rf"({words})\b", label.casefold()))
    return _STATISTICS.get(next(fitting, ""))


def summary_rows(labels: Mapping[int, str], values: Floats) -> list[int]:
    """The labelled rows whose name and numbers both show that they sum up the others.

    The name alone is not enough, since Total may be one of the alternatives.
    """
    named = {row: found for row, label in labels.items() if (found := statistic_named(label))}
    # On their own, these are more likely people.
    if len(named) == 1 and re.match(r"(min|max)\b", labels[min(named)].casefold()):
        return []
    if not named or len(values) - len(named) < 2:
        return []
    others = np.delete(values, list(named), axis=0)

    def fits(row: int) -> bool:
        close = np.isclose(_of_known(named[row], others), values[row], rtol=0.01)
        if named[row] is np.sum:
            # A row of totals averages the columns that make no sense to add.
            close |= np.isclose(_of_known(np.mean, others), values[row], rtol=0.01)
        close = close[~np.isnan(values[row])]
        # A longer name may be a firm's, such as Media Markt, so it takes more to convince.
        longer = re.search(r"\w \w", re.sub(r"^grand |\(.*", "", labels[row].casefold()))
        return bool(close.any() and (close.all() if longer else 2 * close.sum() >= len(close)))

    return [row for row in named if fits(row)]


def _of_known(statistic: Callable[..., Floats], values: Floats) -> Floats:
    """For each column, without its gaps, as a spreadsheet works it out."""
    found = statistic(values, axis=0)
    for column in np.flatnonzero(np.isnan(found)).tolist():
        known = values[~np.isnan(values[:, column]), column]
        found[column] = statistic(known) if len(known) > 1 else np.nan
    return found


def ends_in(statistic: Callable[..., Floats], values: Floats) -> bool:
    """Whether the last row is that of the others, whatever its name.

    In a very small table this happens by chance.
    """
    if len(values) < (4 if values.shape[1] > 2 else 5) or values.shape[1] < 2:
        return False
    varied = values[-1].all() and (abs(values[:-1]) != abs(values[-1])).all()
    return bool(varied and np.allclose(_of_known(statistic, values[:-1]), values[-1], 1e-6, atol=0))


def ends_in_extremes(values: Floats) -> bool:
    """Whether the last two rows hold the best and the worst of the others, whatever their names."""
    others, ends = values[:-2], np.sort(values[-2:], axis=0)
    # Among a few marks out of 5, the ends come up again by chance.
    kinds = [len(set(own)) for own in others.T]
    narrow = len(kinds) < 3 and (np.ptp(values, axis=0) <= 10).all() and not (values % 1).any()
    if len(kinds) < 2 or min(kinds) < 3 or narrow:
        return False
    return bool((ends == [others.min(axis=0), others.max(axis=0)]).all())
