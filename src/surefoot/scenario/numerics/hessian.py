"""Second derivatives of a tape, by differences of its subgradients."""

from collections.abc import Callable

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario.canon.tapes.tape import Tape

_BATCH_ENTRIES = 50_000


def hessian(
    tape: Tape,
    x: Floats,
    steps: Floats,
    rows: Floats,
    entries: Ints | None,
    weights: Floats,
    believed: Callable[[Floats], Bools] | None = None,
) -> Floats:
    """Of the weighted sum of one entry of each row, by default its largest. Not made symmetric.

    `believed` takes the changes in the rows' subgradients, and says which are no mere kink.
    """
    points, base, totals = np.vstack([x, x + np.diag(steps)]), None, []
    batch = max(_BATCH_ENTRIES // max(len(rows) * (len(x) + rows.shape[1]), 1), 1)
    for start in range(0, len(points), batch):
        some = points[start : start + batch]
        many = some[0] if len(some) == 1 else np.repeat(some, len(rows), axis=0)
        chosen = None if entries is None else np.tile(entries, len(some))
        subgradients = tape.subgradients(many, np.tile(rows, (len(some), 1)), chosen)
        subgradients = subgradients.reshape(len(some), len(rows), len(x))
        base = subgradients[0] if base is None else base
        changes = subgradients - base
        if believed:
            changes[~believed(changes)] = 0
        totals.append(weights @ changes)
    return np.asarray(np.concatenate(totals)[1:] / steps[:, None])
