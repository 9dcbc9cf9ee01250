"""What a ranking and a sorting share: all the methods, and running several parts at once."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from surefoot.core.checks import whole
from surefoot.core.errors import ContradictionError, InputError, UndecidedError
from surefoot.preference import analysis
from surefoot.preference.advice.answers import reconciled
from surefoot.preference.exclusions import Screening, screening
from surefoot.preference.findings import Findings, Parts
from surefoot.preference.groups import Group
from surefoot.preference.inputs.checks import one_of
from surefoot.preference.methods.explained import Explained
from surefoot.preference.methods.fitted import Fitted
from surefoot.preference.methods.sampled import Sampled
from surefoot.preference.nodes import NODE_PARTS, Nodes, nodes, tree_shares
from surefoot.preference.parts import SHARE_ERROR, PartName, Request, advice, chosen_parts

if TYPE_CHECKING:
    from surefoot.preference.advice.unknowns import Unknowns


class Problem(Explained, Sampled, Fitted):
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
            found = analysis.analyse_group(common, members, request)
        else:
            found = analysis.analyse(common, request)
        if not (screened := self.screening()).to_dict():
            return found
        first: Parts = {"screening": screened}
        return replace(found, parts=first | found.parts)

    def screening(self) -> Screening:
        """Who fails a requirement, who may, and what became of the gaps.

        Returns
        -------
        Screening
            For a sorting's `new` alternatives too.

        References
        ----------
        Fishburn, "Lexicographic orders, utilities and decision rules: a survey", Management Science
        20 (1974).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, require=["speed > 5"])
        >>> cars.names, cars.screening().excluded
        (('A', 'B'), {'C': ['speed > 5']})
        """
        return screening(self._said.table.record, self._said.settings)

    def nodes(self, only: Iterable[PartName] | None = None, seed: int = 0) -> Nodes:
        """The relations, ranks and shares on each node of the tree, under all the statements.

        Parameters
        ----------
        only : iterable of {"relations", "ranks", "credibility", "recommendation"}, optional
            By default all four.
        seed : int
            Of the draws. A seed gives the same result on any number of threads.

        Returns
        -------
        Nodes
            Its `plot` shows where each alternative is strong and weak.

        References
        ----------
        Corrente, Greco and Słowiński, "Multiple criteria hierarchy process in robust ordinal
        regression", Decision Support Systems 53 (2012).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7}, "speed": {"A": 8, "B": 7}, "room": {"A": 4, "B": 5}}
        >>> criteria = {"price": "min", "speed": "max", "room": "max"}
        >>> cars = sf.Ranking(table, criteria, ["A > B"], tree={"quality": ["speed", "room"]})
        >>> cars.nodes(["ranks"])["quality"].ranks.ranks
        {'A': (1, 1), 'B': (2, 2)}
        """
        parts = [
            one_of("A node's part", own, NODE_PARTS) for own in chosen_parts(only) or NODE_PARTS
        ]
        compatible, seed = self._sound(), whole("seed", seed)
        draw = partial(tree_shares, compatible, seed, SHARE_ERROR)
        return nodes(compatible, parts, seed, draw, None)

    def unknowns(self, seed: int = 0) -> "Unknowns":
        """Which range or gap is most worth finding out, and what hangs on each.

        Parameters
        ----------
        seed : int
            Of the draws, which are those of the recommendation.

        Returns
        -------
        Unknowns
            Its `cells` come in the order of what they are expected to say.

        References
        ----------
        Lindley, "On a measure of the information provided by an experiment", Annals of
        Mathematical Statistics 27 (1956).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": None, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, missing="unknown")
        >>> cars.unknowns().cells[0].range
        '5 to 9'
        """
        from surefoot.preference.advice.unknowns import unknowns

        return unknowns(self._sound(), whole("seed", seed), self._new)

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
            return advice(self._sound_or_fitted(), whole("seed", seed), self._new)
        group = self.group(["recommendation"], seed)
        if group.recommendation is None:
            raise UndecidedError(" ".join(group.warnings))
        return group.recommendation
