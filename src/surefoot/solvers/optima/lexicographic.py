"""One fixed optimum of a mixed-integer linear program: each column in turn nearest to zero."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.solvers import tolerances as tol
from surefoot.solvers.cones import inequalities
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram, Simplex, clear_gain

_WORD = 4096  # Small integer columns are read as digits of one number, up to this size.
_WIDEST = 10_000  # The largest big M with which whole numbers are compared.


def lexicographic(program: ConeProgram, x: Floats, order: Ints, zero: Floats) -> Floats:
    """Among optima like `x`, bring each column of `order` nearest its `zero`; below wins ties."""
    if np.array_equal(order, program.integer):
        # Ties are rare, so one search mostly ends it. Among very many, words are quicker.
        for _ in range(2 + int(len(order) / np.log2(_WORD))):
            if (rival := _rival(program, x, zero)) is None:
                break
            if rival is x:
                return x
            x = rival
    return _in_turn(program, x, order, zero)


def challenge(
    program: ConeProgram, values: Floats, zero: Floats, to_beat: float | None
) -> Solution:
    """Whether the integer columns' `values`, which reach `to_beat`, are the tie-break's optimum.

    The answer has them if so, and else is some point that beats them. Where it is not `settled`,
    it is just what `ConeProgram.solve` promises.
    """
    if (held := program.pinned(values).solve()).status is not Status.OPTIMAL:
        return program.solve(to_beat)
    beaten = to_beat is not None and program.objective(held.x) < to_beat - clear_gain(to_beat)
    if (x := held.x if beaten else _rival(program, held.x, zero)) is None:
        return program.solve(to_beat)
    nothing = np.zeros(len(program.limits))
    return Solution(Status.OPTIMAL, x, nothing, nothing > 0, settled=True)


def _rival(program: ConeProgram, x: Floats, zero: Floats) -> Floats | None:
    """A point that is cheaper than x, or as cheap and earlier; else x. None: this cannot tell.

    Earlier points get a small reward. The search keeps the cost, which guides its branching, and
    x stays feasible, so that no claim of infeasibility has to be believed.
    """
    whole, best = program.integer, program.objective(x)
    values, tie = x[whole].round(), _tie(best)
    if (rewarded := _rewarding(program, values, zero, best)) is None:
        return None
    start = np.append(x, np.zeros(len(whole)))
    if (found := rewarded.solve(best, start=start)).status is not Status.OPTIMAL:
        return None
    if not (moves := found.x[whole] - values).any():
        return x
    if (other := program.pinned(found.x[whole]).solve()).status is not Status.OPTIMAL:
        return None
    earlier, loss = moves[moves != 0][0] < 0, program.objective(other.x) - best
    if loss <= (tie if earlier else -tie):
        return other.x
    return None if earlier or loss > tie else x


def _rewarding(
    program: ConeProgram, values: Floats, zero: Floats, best: float
) -> ConeProgram | None:
    """With a new column s[j] that may be 1 only if the first change is a fall, at j or later.

    None unless the integer columns have bounds, and none can lie below its `zero`.
    """
    whole, size, count = program.integer, len(program.cost), len(values)
    bounds, gain = Simplex(program), clear_gain(best)
    lower, upper = bounds.lower[whole], bounds.upper[whole]
    if (lower < zero).any():
        return None
    if (open_ := upper - lower > _WIDEST).any():
        near = program.relaxation().with_rows(program.cost[None], np.array([best + 2 * gain]))
        if (far := _minimum(near, whole[open_], -np.ones(open_.sum()))) is None:
            return None
        if (reach := np.ceil((far[whole] - lower)[open_].sum())) > _WIDEST:
            return None
        upper = np.where(open_, lower + reach, upper)
    falls = sparse.eye_array(count, format="csr") - sparse.eye_array(count, k=1)
    held = sparse.diags_array(upper - values) + falls
    picked, stuck = sparse.eye_array(size, format="csr")[whole], values <= lower
    blocks = [[program.matrix, None], [picked, held], [None, -falls], [None, falls[stuck]]]
    limits = np.concatenate([upper, np.zeros(count + stuck.sum())])
    # Between booleans, any positive s[0] already needs an earlier point.
    flags = size + np.arange(count if (upper - lower > 1).any() else 0)
    return replace(
        program,
        cost=np.append(program.cost, -2 * gain * np.eye(1, count)),
        matrix=sparse.block_array(blocks, format="csr"),
        limits=np.append(program.limits, limits),
        cones=np.append(program.cones, inequalities(len(limits))),
        integer=np.append(whole, flags),
    ).with_bounds(size + np.arange(count), 0.0, 1.0)


def _tie(best: float) -> float:
    """Objectives that differ by less are equal."""
    return tol.LINEAR_NEGLIGIBLE + tol.SUM_ROUNDING * abs(best)


def _in_turn(program: ConeProgram, x: Floats, order: Ints, zero: Floats) -> Floats:
    search = _Search(program, x)
    lower, upper = search.lower, search.upper
    whole = np.isin(order, program.integer)
    spans = np.where(whole & (lower[order] >= zero), upper[order] - lower[order] + 1, np.inf)
    if np.log(spans).sum() > 3 * np.log(_WORD) and len(order) > 1 and search.is_only(order):
        return x
    at = 0
    while at < len(order):
        count = int((np.cumprod(spans[at : at + 64].clip(max=2 * _WORD)) <= _WORD).sum())
        columns = order[at : at + max(count, 1)]
        if count:
            digits = spans[at : at + count]
            search.lower_sum(columns, digits.prod() / np.cumprod(digits))
        else:
            search.approach(int(columns[0]), float(zero[at]))
        search.face = search.face.with_bounds(columns, search.x[columns], search.x[columns])
        at += len(columns)
    return search.x


class _Search:
    """`face` holds the optima that are left. It always has the point `x`."""

    def __init__(self, program: ConeProgram, x: Floats) -> None:
        bounds, best = Simplex(program), program.objective(x)
        self.x, self.lower, self.upper = x, bounds.lower, bounds.upper
        self.face = program.with_rows(program.cost[None], np.array([best + _tie(best)]))

    def is_only(self, columns: Ints) -> bool:
        """Whether all optima agree on a sum with unrelated weights, and so on every column."""
        weights = 1.5 + np.cos(np.arange(1, len(columns) + 1) ** 2) / 2
        for sign in (1, -1):
            found = _minimum(self.face, columns, sign * weights)
            if found is None or np.abs(found - self.x)[columns].max() > tol.INTEGRAL:
                return False
        return True

    def lower_sum(self, columns: Ints, weights: Floats) -> None:
        if (self.x[columns] > self.lower[columns]).any():
            self._move(self.face, columns, weights)

    def approach(self, column: int, zero: float) -> None:
        if self.x[column] == np.clip(zero, self.lower[column], self.upper[column]):
            return
        face, size, alone = self.face, len(self.x), np.array([column])
        wide = sparse.hstack([face.matrix, sparse.csr_array((len(face.limits), 1))], "csr")
        distance = np.zeros((2, size + 1))
        distance[:, column], distance[:, size] = (1, -1), -1
        wider = replace(face, cost=np.zeros(size + 1), matrix=wide)
        self._move(wider.with_rows(distance, np.array([zero, -zero])), np.array([size]), np.ones(1))
        if (above := self.x[column] - zero) > 0 and self.lower[column] <= zero - above:
            self._move(face.with_bounds(alone, zero - above, np.inf), alone, np.ones(1))

    def _move(self, face: ConeProgram, columns: Ints, weights: Floats) -> None:
        if (found := _minimum(face, columns, weights)) is None:
            raise SolverError("HiGHS lost the optimum while breaking a tie.")
        self.x = found[: len(self.x)]


def _minimum(face: ConeProgram, columns: Ints, weights: Floats) -> Floats | None:
    cost = np.zeros(len(face.cost))
    cost[columns] = weights
    found = replace(face, cost=cost).solve()
    return found.x if found.status is Status.OPTIMAL else None
