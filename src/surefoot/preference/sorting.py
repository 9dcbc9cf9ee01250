"""A study that sorts alternatives into ordered classes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError, located
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.exclusions import screening
from surefoot.preference.inputs import checks
from surefoot.preference.inputs.cells import is_empty
from surefoot.preference.inputs.costs import read_costs
from surefoot.preference.inputs.criteria import Criteria, read_criteria
from surefoot.preference.inputs.names import Names, as_name
from surefoot.preference.inputs.screening import read_new, read_performance
from surefoot.preference.inputs.settings import SortingOptions, read_settings
from surefoot.preference.inputs.statements import quoted
from surefoot.preference.inputs.table import (
    Performance,
    Record,
    column,
    read_names,
    read_scores,
)
from surefoot.preference.models.assignment_rules import read_classes
from surefoot.preference.parts import all_classes, own_fit
from surefoot.preference.problem import Problem
from surefoot.preference.robust.assignments import Classes, classes

if TYPE_CHECKING:
    from surefoot.preference.advice.compromise import ClassCompromise
    from surefoot.preference.advice.likely_classes import Assignment
    from surefoot.preference.fitting.fit import Fit


class Sorting(Problem):
    """An immutable study that sorts alternatives into ordered classes.

    Methods that need a compatible model raise `ContradictionError` where there is none.

    Parameters
    ----------
    table : pandas.DataFrame or mapping
        One row an alternative, named by the index; or columns as {alternative: value}.
    criteria : mapping
        For each column to use, "min", "max", or the keys of a criterion in a study file.
    classes : iterable
        Their names, worst first.
    statements : iterable of str
        What the decision maker is sure of, such as "A in good".
    examples : str, optional
        A column of class examples; an empty cell is none.
    new : table, optional
        Further alternatives to classify.
    profiles : table, optional
        For ELECTRE, the lower limit of each class but the worst.
    members : mapping, optional
        For each member of a group, their statements on top of the common ones.
    **keys
        The further keys of a study file, such as `model`, `prior` and `slips`.

    References
    ----------
    Greco, Mousseau and Słowiński, "Multiple criteria sorting with a set of additive value
    functions", European Journal of Operational Research 207 (2010).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> said = ["B in good", "C in poor"]
    >>> cars = sf.Sorting(table, {"price": "min", "speed": "max"}, ["poor", "good"], said)
    >>> cars
    <Sorting, additive: 3 alternatives, 2 statements>
    """

    def __init__(
        self,
        table: Any,
        criteria: Criteria,
        classes: Iterable[object],
        statements: Iterable[str] = (),
        *,
        examples: str | None = None,
        new: Any = None,
        profiles: Any = None,
        members: Mapping[str, Iterable[str]] | None = None,
        **keys: Unpack[SortingOptions],
    ) -> None:
        if (settings := read_settings(keys)).published:
            raise InputError("published has a meaning only in a ranking. Remove it.")
        performance = read_performance(table, read_criteria(criteria), settings)
        labels = read_classes(checks.sequence("classes", classes))
        if settings.costs is not None:
            settings = replace(settings, costs=read_costs(settings.costs, labels).tolist())
        if (profiles is None) == (settings.model == "electre"):
            raise InputError(
                'profiles and model = "electre" go together: ELECTRE sorts against a table with '
                "the lower limit of each class but the worst."
            )
        with located("profiles"):
            limits = None if profiles is None else _profiles(profiles, performance, labels)
        dropped = {name for name, _ in performance.record.gaps if settings.missing == "drop"}
        stated = [] if examples is None else _examples(table, examples, dropped, labels)
        newcomers = None
        if new is not None:
            with located("new"):
                own, others = (set(read_names(t, performance.criteria).all) for t in (table, new))
                if shared := own & others:
                    raise InputError(f"{min(shared)!r} is in the table too. Give it another name.")
                newcomers, record = read_new(new, performance, settings)
            performance = replace(performance, record=performance.record + record)
        compatible = CompatibleSet(performance, settings, (), (), labels, limits)
        super().__init__(
            compatible, stated + checks.sequence("statements", statements), members, newcomers
        )

    def recommendation(self, seed: int = 0) -> "Assignment | ClassCompromise":
        """Each alternative's likeliest class, and its chance with slips allowed for.

        Parameters
        ----------
        seed : int
            Of the draws. A seed gives the same result on any number of threads.

        Returns
        -------
        Assignment or ClassCompromise
            The latter where the study has members.

        References
        ----------
        Kadziński and Tervonen, "Stochastic ordinal regression for multiple criteria sorting
        problems", Decision Support Systems 55 (2013).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> said = ["B in good", "C in poor"]
        >>> cars = sf.Sorting(table, {"price": "min", "speed": "max"}, ["poor", "good"], said)
        >>> cars.recommendation().classes["B"]
        'good'
        """
        found: Assignment | ClassCompromise = self._advice(seed)
        return found

    def classes(self) -> Classes:
        """The possible and the necessary classes of each alternative, `new` ones included.

        Returns
        -------
        Classes
            Proved in exact arithmetic.

        References
        ----------
        Greco, Mousseau and Słowiński, "Multiple criteria sorting with a set of additive value
        functions", European Journal of Operational Research 207 (2010).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> said = ["B in good", "C in poor"]
        >>> cars = sf.Sorting(table, {"price": "min", "speed": "max"}, ["poor", "good"], said)
        >>> cars.classes().possible["A"]
        ['poor', 'good']
        """
        return all_classes(self._sound(), self._new)

    def classify(self, new: Any) -> "Classes | Fit":
        """The classes of further alternatives.

        Parameters
        ----------
        new : pandas.DataFrame or mapping
            A table with the study's criteria. Its values may lie outside their ranges.

        Returns
        -------
        Classes or Fit
            Robust classes or, with errors = "fit", those of the fitted model.

        References
        ----------
        Greco, Mousseau and Słowiński, "Multiple criteria sorting with a set of additive value
        functions", European Journal of Operational Research 207 (2010).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> said = ["B in good", "C in poor"]
        >>> cars = sf.Sorting(table, {"price": "min", "speed": "max"}, ["poor", "good"], said)
        >>> cars.classify({"price": {"D": 6}, "speed": {"D": 7}}).necessary
        {'D': ['good']}
        """
        compatible = self._sound_or_fitted()
        found, record = read_new(new, compatible.table, compatible.settings)
        screened = screening(record, compatible.settings)
        if found is None:
            raise InputError(f"No alternative is left to classify. {screened.headline()}")
        names, notes = (
            found.names,
            (screened.headline(), *screened.warnings) if record != Record() else (),
        )
        if compatible.settings.errors != "fit":
            return replace(classes(compatible.with_new(found), names), notes=notes)
        # The new names may repeat the table's, so the fit knows them by keys that cannot.
        keyed = found._replace(names=tuple(f"\0{k}" for k in range(len(names))))
        fitted = own_fit(compatible, keyed)
        told = replace(fitted, summary=" ".join([fitted.summary, *notes]))
        return told.only(names, compatible.table.count)


def _examples(table: Any, name: str, dropped: set[str], labels: Names) -> list[str]:
    stated = []
    for row, cell in zip(*column(table, name), strict=True):
        if not is_empty(cell) and as_name(row) not in dropped:
            text = as_name(cell)
            with located(f"Alternative {as_name(row)!r}, column {name!r}"):
                ends = [text] if text in labels.all else text.split("..", 1)
                written = "..".join(quoted(labels.all[labels.find(end)]) for end in ends)
            stated.append(f"{quoted(as_name(row))} in {written}")
    return stated


def _profiles(profiles: Any, table: Performance, labels: Names) -> Floats:
    names, scores = read_scores(profiles, table.criteria)
    if len(names) != len(labels) - 1:
        raise InputError(
            f"There are {len(names)} rows for {len(labels)} classes. Give one for each class but "
            "the worst, from the lowest up."
        )
    named = set(names.all) == set(labels.all[1:])
    order = [names.find(each) for each in (labels.all[1:] if named else names.all)]
    for k, j in np.argwhere(np.diff(scores[order], axis=0) < 0).tolist():
        raise InputError(
            f"{names.all[order[k + 1]]!r} is worse than {names.all[order[k]]!r} on "
            f"{table.criteria[j].name!r}. Each must be at least as good as the one before."
        )
    return scores[order]
