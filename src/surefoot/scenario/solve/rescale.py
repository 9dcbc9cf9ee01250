"""Better units for the solver, from what a solve showed. This is the only way that they change."""

from dataclasses import replace

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.problem_data import Form, alike, row_terms
from surefoot.scenario.data.spread import typical_size
from surefoot.scenario.gate.variation import Variation
from surefoot.scenario.numerics.equilibrate import Scaling, fit_scaling
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.restricted import RestrictedSolution, StalledError
from surefoot.solvers.cones import EXPONENTIAL, is_linear, largest_in_cone
from surefoot.solvers.tolerances import CONE_AIM, LINEAR_NEGLIGIBLE


class PoorScaleError(StalledError):
    """Nothing has failed yet, and the present units may still do if others fail."""


class PilotScaleError(PoorScaleError):
    """Seen on a few scenarios only, so that the next units are provisional too."""


class TiedError(PoorScaleError):
    """Very many curved cones at one point defeat a solver, where their tangents do not."""


def check_scale(found: RestrictedSolution, error: type[PoorScaleError] = PoorScaleError) -> None:
    """Stop at an optimum that lies far out in its units, or that they are too coarse to resolve."""
    problem = found.restricted.problem
    if not problem.provisional:
        return
    coarse, tied = (_is_coarse_for_cuts(found), False) if problem.wide else _is_coarse(found)
    steps = np.delete(problem.steps(found.x), problem.model.layout.integer)
    if coarse or steps.max(initial=0) > tol.FAR_STEPS:
        raise error("the solver's units do not suit the solution", found)
    if tied and not problem.polyhedral and problem.smooth:
        raise TiedError("all the scenarios tie", found)


def _is_coarse(found: RestrictedSolution) -> tuple[bool, bool]:
    """Whether some binding row varies by too little in the solver's units, and whether all tie."""
    problem = found.restricted.problem
    scaling, form = problem.scaling, problem.typical_form
    units, binding, tied = _row_units(
        found, _resolved(found, found.x), found.restricted.columns(found)[1]
    )
    sizes = np.append(scaling.size[: problem.size], scaling.of_block(form.own)[1])
    sizes[problem.model.integers] = sizes[-1] = 0
    reach = np.zeros(len(units))
    np.maximum.at(reach, form.row, form.entry_sizes * sizes[form.column])
    least = (tol.LINEAR_COARSE if problem.linear else tol.CURVED_COARSE) * reach
    return bool((binding & (units > 0) & (units < least)).any()) or _binds_with_room(found), tied


def _is_coarse_for_cuts(found: RestrictedSolution) -> bool:
    """Among so many rows some always vary little, so here it takes most of those that bind."""
    restricted, problem = found.restricted, found.restricted.problem
    cuts = restricted.cuts
    assert cuts is not None
    priced = restricted.priced(found)
    units = problem.tolerance(found.x, found.boundary).unit[cuts.piece[priced]]
    reach = abs(cuts.matrix[priced]) @ problem.scaling.size[: problem.size]
    coarse = (units < tol.CUTS_COARSE * reach)[units > 0]
    return bool(2 * coarse.sum() > len(coarse))


def _binds_with_room(found: RestrictedSolution) -> bool:
    """Whether all the scenarios that have a multiplier are far from the boundary."""
    problem = found.restricted.problem
    if problem.polyhedral or problem.scaling.is_plain or problem.model.has_domain_constraints:
        return False
    margins = problem.margins(found.x, found.restricted.rows[found.needed])
    return len(margins) > 0 and bool(found.tolerance.scores(margins).max() < -tol.SLACK)


def rescaled(found: RestrictedSolution) -> Scaling:
    """Units about the point that was found. Without one, units that hold the largest scenarios."""
    problem, rows = found.restricted.problem, found.restricted.rows
    shared, integers, relaxed = problem.shared, problem.integers, problem.rho is not None
    if not len(found.x) or not len(rows):
        form = alike(problem.forms(np.vstack([rows, problem.typical])))
        values, limits = (np.abs(e).max(axis=0, keepdims=True) for e in (form.values, form.limits))
        return fit_scaling(
            shared, replace(form, values=values, limits=limits), integers, relaxed, wary=False
        )
    common, own = found.restricted.columns(found)
    origin, sizes = (
        np.append(common, own),
        np.append(problem.scaling.size, problem.scaling.own_size),
    )
    origin[np.abs(origin) < CONE_AIM * sizes] = 0
    origin[: problem.size] = _resolved(found, origin[: problem.size])
    units, *_ = _row_units(found, origin[: problem.size], origin[len(common) :])
    # An origin would round a big M into the limits, so only a far whole number gets one.
    origin[integers] = origin[integers].round() * (np.abs(origin[integers]) > tol.FAR_STEPS)
    return fit_scaling(shared, problem.typical_form, integers, relaxed, origin, units)


def _resolved(found: RestrictedSolution, x: Floats) -> Floats:
    """Without what an interior-point method leaves on a zero, beside its largest entry.

    That would pass for a tiny variable, whose units then hide all that it could do.
    """
    problem = found.restricted.problem
    error = LINEAR_NEGLIGIBLE * np.abs(found.solution.x).max(initial=1) * (not problem.linear)
    return np.where(np.abs(x) < error * problem.scaling.size[: len(x)], 0.0, x)


def refined(problem: CompiledProblem, centred: Scaling) -> Scaling:
    """Iterative refinement: the problem's units made finer, about the `centred` origin."""
    sizes = tol.ZOOM * np.append(problem.scaling.size, problem.scaling.own_size)
    sizes[problem.integers] = 1
    size, own_size = np.split(sizes, [len(centred.size)])
    return replace(centred, size=size, own_size=own_size)


def _row_units(found: RestrictedSolution, x: Floats, own: Floats) -> tuple[Floats, Bools, bool]:
    """The unit of each row of a block there, whether it binds, and whether all scenarios tie.

    A unit is the row's spread, or the size of its terms in the binding scenarios if that is less.
    A row with room to spare needs no finer unit than that room.
    """
    form: Form = found.restricted.problem.typical_form
    point = np.append(x, np.resize(own, form.own))
    variation = Variation(form, point, len(x))
    units, binding = variation.units, np.zeros(len(form.cones), bool)
    if found.needed.any():
        held, priced = found.restricted.binding_form(found)
        if len(held.cones) == len(units):
            terms = largest_in_cone(form.cones, typical_size(row_terms(held, point)[1]))
            units, binding = np.where(terms > 0, np.minimum(units, terms), units), priced
    room = np.abs(variation.slack).min(axis=0)
    units = np.where(is_linear(form.cones) & ~binding & (units > 0), np.maximum(units, room), units)
    # An exponential is as good as straight over less than its cone's second row.
    exponents = np.flatnonzero(form.cones["first"] & (form.cones["kind"] == EXPONENTIAL))
    units[exponents] = np.maximum(units[exponents], room[exponents + 1] / 16)
    return units, binding, variation.exact
