"""What a ranking and a sorting share: all the methods, and running several parts at once."""

from collections.abc import Iterable
from typing import Any, cast

from surefoot.core.checks import whole
from surefoot.core.errors import ContradictionError, InputError, UndecidedError
from surefoot.preference import analysis
from surefoot.preference.advice.answers import reconciled
from surefoot.preference.findings import Findings
from surefoot.preference.groups import Group
from surefoot.preference.methods.fitted import Fitted
from surefoot.preference.methods.proved import Proved
from surefoot.preference.methods.sampled import Sampled
from surefoot.preference.parts import PartName, Request, advice, chosen_parts


class Problem(Proved, Sampled, Fitted):
    """An immutable study. Methods that need a compatible model raise `ContradictionError`."""

    def analyse(
        self, only: Iterable[PartName] | None = None, seed: int = 0, time_limit: float | None = None
    ) -> Findings:
        """Several parts at once, as `surefoot run` gives them.

        A contradiction is reported, not raised.

        Parameters
        ----------
        only : iterable of str, optional
            The parts, such as "relations" and "recommendation". By default, all that suit the
            study.
        seed : int
            Of the draws. A seed gives the same result on any number of threads.
        time_limit : float, optional
            Seconds for all the parts. A part that cannot finish is left out with a warning.

        Returns
        -------
        Findings
            It prints with the recommendation first.

        References
        ----------
        Greco, Mousseau and Słowiński, "Ordinal regression revisited: multiple criteria ranking
        using a set of additive value functions", European Journal of Operational Research 191
        (2008).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> cars.analyse(["ranks"]).parts["ranks"].ranks["B"]
        (1, 2)
        """
        request = Request(chosen_parts(only), whole("seed", seed), time_limit, self._new)
        with analysis.time_for_consistency(time_limit):
            common = self._compatible
            members = {name: reconciled(own) for name, own in self._member_sets().items()}
        if members:
            return analysis.analyse_group(common, members, request)
        return analysis.analyse(common, request)

    def group(self, only: Iterable[PartName] | None = None, seed: int = 0) -> Group:
        """The compromise, what holds for all members and for some, and their conflicts.

        Parameters
        ----------
        only : iterable of str, optional
            The parts to work out for each member. By default the relations and the recommendation.
        seed : int
            Of the draws. A seed gives the same result on any number of threads.

        Returns
        -------
        Group
            Members who disagree are no error.

        References
        ----------
        Greco, Kadziński, Mousseau and Słowiński, "Robust ordinal regression for multiple criteria
        group decision: UTA-GMS-GROUP and UTADIS-GMS-GROUP", Decision Support Systems 52 (2012).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> members = {"ann": ["B > A > C"], "bo": ["B > C > A"]}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, members=members)
        >>> cars.group().agreements[0].compatible
        False
        """
        if not self._members:
            raise InputError("This study has no members.")
        found = self.analyse(only or ("relations", "recommendation"), seed)
        if "group" not in found.parts:
            raise ContradictionError("\n".join([*found.notes, repr(found.parts["conflicts"])]))
        return cast(Group, found.parts["group"])

    def _advice(self, seed: int) -> Any:
        if not self._members:
            return advice(self._sound(), whole("seed", seed), self._new)
        group = self.group(["recommendation"], seed)
        if group.recommendation is None:
            raise UndecidedError(" ".join(group.warnings))
        return group.recommendation
