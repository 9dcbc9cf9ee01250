"""A study that ranks alternatives."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from surefoot.core.errors import InputError
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.criteria import Criteria, read_criteria
from surefoot.preference.inputs.screening import read_performance
from surefoot.preference.inputs.settings import Options, read_settings
from surefoot.preference.problem import Problem

if TYPE_CHECKING:
    from surefoot.preference.advice.compromise import Compromise
    from surefoot.preference.advice.recommendation import Recommendation


class Ranking(Problem):
    """An immutable study that ranks alternatives, by robust ordinal regression.

    Methods that need a compatible model raise `ContradictionError` where there is none.

    Parameters
    ----------
    table : pandas.DataFrame or mapping
        One row an alternative, named by the index; or columns as {alternative: value}.
    criteria : mapping
        For each column to use, "min", "max", or the keys of a criterion in a study file.
    statements : iterable of str
        What the decision maker is sure of, such as "A > B".
    members : mapping, optional
        For each member of a group, their statements on top of the common ones.
    **keys
        The further keys of a study file, such as `model`, `prior` and `slips`.

    References
    ----------
    Greco, Mousseau and Słowiński, "Ordinal regression revisited: multiple criteria ranking using a
    set of additive value functions", European Journal of Operational Research 191 (2008).

    Figueira, Greco and Słowiński, "Building a set of additive value functions representing a
    reference preorder and intensities of preference: GRIP method", European Journal of Operational
    Research 195 (2009).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> cars
    <Ranking, additive: 3 alternatives, 1 statement>
    """

    def __init__(
        self,
        table: Any,
        criteria: Criteria,
        statements: Iterable[str] = (),
        *,
        members: Mapping[str, Iterable[str]] | None = None,
        **keys: Unpack[Options],
    ) -> None:
        for key in sorted({"rule", "costs"} & keys.keys()):
            raise InputError(f"{key} has a meaning only in a sorting. Remove it.")
        settings = read_settings(keys)
        performance = read_performance(table, read_criteria(criteria), settings)
        compatible = CompatibleSet(performance, settings, (), ())
        super().__init__(compatible, statements, members)

    def recommendation(self, seed: int = 0) -> "Recommendation | Compromise":
        """The best alternative, its chance with slips allowed for, and a short list.

        Parameters
        ----------
        seed : int
            Of the draws. A seed gives the same result on any number of threads.

        Returns
        -------
        Recommendation or Compromise
            The latter where the study has members.

        References
        ----------
        Lahdelma and Salminen, "SMAA-2: stochastic multicriteria acceptability analysis for group
        decision making", Operations Research 49 (2001).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> advice = cars.add("weight(price) <= 0.6").recommendation()
        >>> advice.best, advice.short_list
        ('B', ('B', 'C'))
        """
        found: Recommendation | Compromise = self._advice(seed)
        return found
