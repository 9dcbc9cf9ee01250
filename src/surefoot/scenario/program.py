"""A convex or mixed-integer linear program whose constraints hold in sampled scenarios."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from surefoot.bounds import resolve_beta
from surefoot.bounds.holdout import stated_risk
from surefoot.bounds.risk import BoundMethod, check_method
from surefoot.core.blas import one_blas_thread
from surefoot.core.checks import whole
from surefoot.core.errors import InputError, located
from surefoot.scenario.canon.arguments import model_of, rho_of, statement_of
from surefoot.scenario.canon.labels.stated_labels import StatedLabels
from surefoot.scenario.canon.model import Model
from surefoot.scenario.data.blocks import in_blocks
from surefoot.scenario.data.first_pass import first_pass
from surefoot.scenario.data.gaps import Missing, without_gaps
from surefoot.scenario.data.source import Data, Scenarios
from surefoot.scenario.driver.loop import solve
from surefoot.scenario.history.review import Review
from surefoot.scenario.history.walk import Outcome, outcome_of
from surefoot.scenario.results.certificate import CertificateSpec, decide
from surefoot.scenario.results.decision import Decision
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.stated.request import Effort, Request, StatedRisk, effort_of, groups_of
from surefoot.scenario.stated.route import Route
from surefoot.scenario.sweep.axes import axis_of
from surefoot.scenario.sweep.result import Sweep
from surefoot.scenario.sweep.run import run_sweep

Swept = float | Iterable[float | None] | Literal["auto"] | None


class ScenarioProgram:
    """Optimise under constraints that are written for ONE scenario, and bound their risk.

    This is the scenario approach to a chance constraint. The program must be convex, or linear with
    integer variables. Solving changes no cvxpy object.

    Parameters
    ----------
    objective : cvxpy.Minimize or cvxpy.Maximize
        It holds scenario data and recourse variables only inside `expected` or `shortfall`.
    uncertain : list of cvxpy constraints, or a mapping of names to such lists
        They must hold in each scenario, whose values are cvxpy parameters. ``risk`` or ``rho``
        relaxes them.
    certain : list of cvxpy constraints, or a mapping of names to such lists, optional
        Never relaxed. One that names a recourse variable holds in each scenario. Named
        constraints are shown with their duals.
    recourse : list of cvxpy variables, optional
        Variables that are chosen anew in each scenario.
    like : mapping, optional
        A variable with the parameter or variable whose labels it takes. One that plainly pairs
        with the columns of a frame takes theirs anyway.
    labels : mapping, optional
        A variable with the names of its entries; for a matrix, one list for each axis.

    Raises
    ------
    InputError
        If the program uses a part of cvxpy that is not supported. The message names it.

    References
    ----------
    Garatti and Campi (2022). Risk and complexity in scenario optimization. Mathematical
    Programming 191, 243-279.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import numpy as np
    >>> import surefoot as sf
    >>> stock, demand = cp.Variable(name="stock"), cp.Parameter(name="demand")
    >>> program = sf.ScenarioProgram(cp.Minimize(stock), uncertain=[demand <= stock])
    >>> days = {demand: np.random.default_rng(0).permutation(1000) + 1}
    >>> decision = program.solve(days)
    >>> decision.value(stock), round(decision.risk.upper, 3)
    (1000.0, 0.02)
    """

    def __init__(
        self,
        objective: Any,
        uncertain: Iterable[Any] | Mapping[str, Any],
        certain: Iterable[Any] | Mapping[str, Any] = (),
        recourse: Iterable[Any] = (),
        *,
        like: Mapping[Any, Any] | None = None,
        labels: Mapping[Any, Any] | None = None,
    ) -> None:
        self._statement = statement_of(objective, uncertain, certain, recourse)
        self._labels = StatedLabels.of(self._statement, like or {}, labels or {})
        self._last: Model | None = None

    @one_blas_thread()
    def solve(
        self,
        data: Data,
        rho: float | None = None,
        *,
        risk: StatedRisk | None = None,
        shortfall: float | None = None,
        beta: float | None = None,
        confidence: float | None = None,
        method: BoundMethod = "interval",
        constants: Mapping[Any, Any] | None = None,
        time_limit: float | None = None,
        gap: float | None = None,
        solver: str | None = None,
        seed: int = 0,
        check: Data | None = None,
        block: int | str | None = None,
        missing: Missing = "stop",
        walk_forward: bool | None = None,
    ) -> Decision:
        """Find the best decision for the scenarios, with bounds on its chance of violation.

        Parameters
        ----------
        data : mapping or Source
            Each parameter, or its name, with its values: one scenario along the first axis.
        rho : float, optional
            The cost of each unit by which a scenario is violated. Without it, all must hold.
        risk : float, str or mapping, optional
            In place of ``rho``: the highest chance of violation that you accept, as 0.05 or "5%".
            The decision is the cheapest that can be certified to it. A mapping gives each named
            group of uncertain constraints its own.
        shortfall : float, optional
            A level a, in place of ``rho = 1 / ((1 - a) N)``. The least bound on a loss then has
            the expected shortfall as its objective.
        beta : float, default 1e-6
            The chance, over the draw of the scenarios, that the bounds are wrong.
        confidence : float, optional
            ``1 - beta``, in place of ``beta``.
        method : {"interval", "interval-4n", "upper"}, default "interval"
            Which bounds to give; see `risk_bounds`.
        constants : mapping, optional
            Values of the parameters that are not data. By default, each one's own ``value``.
        time_limit : float, optional
            The seconds that the search for whole numbers may take.
        gap : float, optional
            That search stops this near the best objective, as a share of it; 0.001 by default.
            Without this or ``time_limit``, it also stops once it has long found nothing better.
        solver : str, optional
            Any solver that cvxpy has installed, to design with.
        seed : int, default 0
            Draws the scenarios to design on, where the others are held out to test the decision.
            That is so with ``risk``, `expected`, `shortfall`, ``solver`` and a limited search.
        check : mapping or Source, optional
            Fresh scenarios, on which the decision's violations are counted.
        block : int or {"hour", "day", "week", "month", "year"}, optional
            Makes each block of rows one scenario. A parameter's first axis then runs through it.
        missing : {"stop", "drop"}, default "stop"
            "drop" leaves out each scenario that holds a NaN. The bounds are then about complete
            scenarios, and a warning says how many went.
        walk_forward : bool, optional
            Whether to solve again on the past alone, and count violations on what followed. By
            default that is done for rows that have dates, or that follow on from each other.

        Returns
        -------
        Decision

        Raises
        ------
        InfeasibleError, UnboundedError
            If the program has no optimum.
        RiskNotMetError
            If no decision can be certified to ``risk``. It says how many scenarios are needed.
        SolverError
            If no answer passes the check on your own expressions.

        Examples
        --------
        >>> import cvxpy as cp
        >>> import numpy as np
        >>> import surefoot as sf
        >>> stock, demand = cp.Variable(name="stock"), cp.Parameter(name="demand")
        >>> program = sf.ScenarioProgram(cp.Minimize(stock), uncertain=[demand <= stock])
        >>> days = {demand: np.random.default_rng(0).permutation(1000) + 1}
        >>> decision = program.solve(days, risk="10%")
        >>> round(decision.cost, -1), decision.risk.upper <= 0.1
        (940.0, True)
        >>> decision = program.solve(days, shortfall=0.9)
        >>> decision.cost, round(decision.objective, 1), decision.violated
        (900.0, 950.5, 100)
        """
        check_method(method)
        spec = CertificateSpec(resolve_beta(beta, confidence), method)
        data = without_gaps(in_blocks(data, block), missing)
        self._last = model = model_of(self._statement, data, constants or {}, self._last)
        scenarios = Scenarios(data, model.fields)
        effort, seed = effort_of(time_limit, gap, solver), whole("seed", seed)
        if risk is not None and (rho is not None or shortfall is not None):
            raise InputError("Give risk, rho or shortfall: each says how much may be violated.")
        request = Request(groups_of(model, risk), spec.beta, seed, effort, shortfall=shortfall)
        review = self._review(scenarios, check, block, missing, walk_forward)

        def fit(rows: Scenarios, share: float) -> Decision:
            price = rho_of(_rho_for(rho, share), shortfall, rows.count)
            if request.holds_out(model):
                part = replace(request, rho=price, effort=effort.for_refit(share))
                return Route(model, rows, part).decision()
            looked = first_pass(model, rows)
            solution = solve(CompiledProblem.compile(model, looked, price), rows, looked.sample)
            return decide(solution, looked, rows.count, spec, shortfall)

        return review.decision(
            fit(scenarios, 1), lambda past, share: [fit(Scenarios(past, model.fields), share)]
        )

    @one_blas_thread()
    def sweep(
        self,
        data: Data,
        rho: Swept = None,
        *,
        shortfall: Swept = None,
        over: tuple[Any, Any] | None = None,
        target: float | str | None = None,
        pick: Any = None,
        beta: float | None = None,
        confidence: float | None = None,
        method: BoundMethod = "interval",
        constants: Mapping[Any, Any] | None = None,
        seed: int = 0,
        check: Data | None = None,
        block: int | str | None = None,
        missing: Missing = "stop",
        walk_forward: bool | None = None,
    ) -> Sweep:
        """Solve for several values of one thing. The bounds hold whichever point is picked.

        Parameters
        ----------
        data : mapping or Source
            Each parameter, or its name, with its values: one scenario along the first axis.
        rho, shortfall : float, list of float or "auto", optional
            As in `solve`; a list is swept, and "auto" chooses one. By default rho is swept so.
        over : (parameter, list or "auto"), optional
            A constant to sweep in their place.
        target : float or str, optional
            The highest chance of violation that you accept. The cheapest point within it is named.
            With automatic prices, the decision of ``solve(risk=target)`` competes with the points.
        pick : float or array, optional
            The swept value that you chose, ahead of any target. It joins the sweep if it is not in
            it, so its bound allows for your having seen the others.
        beta : float, default 1e-6
            The chance, over the draw of the scenarios, that the bounds are wrong.
        confidence : float, optional
            ``1 - beta``, in place of ``beta``.
        method : {"interval", "interval-4n", "upper"}, default "interval"
            Which bounds to give; see `risk_bounds`.
        constants : mapping, optional
            Values of the parameters that are not data. By default, each one's own ``value``.
        seed : int, default 0
            As in `solve`, for the decision at the ``target``.
        check, block, missing, walk_forward : optional
            As in `solve`, for each point.

        Returns
        -------
        Sweep

        Examples
        --------
        >>> import cvxpy as cp
        >>> import numpy as np
        >>> import surefoot as sf
        >>> stock, demand = cp.Variable(name="stock"), cp.Parameter(name="demand")
        >>> program = sf.ScenarioProgram(cp.Minimize(stock), uncertain=[demand <= stock])
        >>> days = {demand: np.random.default_rng(0).permutation(1000) + 1}
        >>> sweep = program.sweep(days, shortfall=[0.8, 0.9, 0.99], target=0.2)
        >>> sweep.cheapest().cost
        900.0
        """
        check_method(method)
        target = None if target is None else stated_risk(target, "target")
        seed = whole("seed", seed)
        spec = CertificateSpec(resolve_beta(beta, confidence), method)
        penalties = {"rho": rho, "shortfall": shortfall}
        blocks = without_gaps(in_blocks(data, block), missing)
        axis, values = axis_of(self._statement, blocks, constants or {}, penalties, over)
        review = self._review(axis.scenarios, check, block, missing, walk_forward)
        # Where the user fixed no price, half of beta goes to the best decision at the target.
        aimed = target is not None and values is None and over is None
        sweep = run_sweep(axis, values, replace(spec, candidates=1 + aimed), target, pick)

        def stated(rows: Data) -> Decision:
            model = model_of(self._statement, rows, constants or {})
            request = Request(groups_of(model, target), spec.beta / 2, seed, Effort())
            return Route(model, Scenarios(rows, model.fields), request).decision()

        if aimed:
            sweep = sweep._with_stated(partial(stated, blocks))

        def refit(past: Data, share: float) -> list[Outcome]:
            same = [point.value for point in sweep.points]
            prices = penalties if over else penalties | {sweep.name: same}
            prices = prices | {"rho": _rho_for(prices["rho"], share)}
            again = axis_of(
                self._statement, past, constants or {}, prices, over and (over[0], same)
            )
            each = replace(spec, beta=sweep.decisions[0].risk.beta * len(same))
            made = [point.decision or point.error for point in run_sweep(*again, each, None).points]
            return [*made, outcome_of(partial(stated, past))] if sweep.stated else made

        return review.sweep(sweep, refit)

    def _review(
        self,
        scenarios: Scenarios,
        check: Data | None,
        block: int | str | None,
        missing: Missing,
        walk_forward: bool | None,
    ) -> Review:
        with located("check"):
            fresh = None if check is None else without_gaps(in_blocks(check, block), missing)
        return Review(self._statement, self._labels, scenarios, fresh, walk_forward)


def _rho_for(rho: Any, share: float) -> Any:
    """The price at which a `share` of the scenarios weighs as much as all of them did."""
    if isinstance(rho, list):
        return [_rho_for(each, share) for each in rho]
    return rho if rho is None or share == 1 else rho / share
