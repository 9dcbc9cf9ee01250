"""The methods whose results hold for every compatible model, or for at least one."""

from surefoot.core.errors import located
from surefoot.preference.compatible_set import CompatibleSet, cited
from surefoot.preference.inputs.statements import Comparison, Outranks, Statement
from surefoot.preference.methods.base import Stated, parsed
from surefoot.preference.robust.conflicts import Conflicts, conflicts
from surefoot.preference.robust.extreme_ranks import Ranks, ranks
from surefoot.preference.robust.relations import Relations, relations
from surefoot.proof.clock import within
from surefoot.proof.logic import Formula, negation


class Proved(Stated):
    def conflicts(self) -> Conflicts:
        """Minimal contradictory sets of statements, and the smallest repairs.

        Returns
        -------
        Conflicts
            Empty where the statements are consistent.

        References
        ----------
        Mousseau, Figueira, Dias, Gomes da Silva and Clímaco, "Resolving inconsistencies among
        constraints on the parameters of an MCDA model", European Journal of Operational Research
        147 (2003).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> cars.add("A > B").conflicts().conflicts
        (('B > A', 'A > B'),)
        """
        return conflicts(self._compatible)

    def relations(self, time_limit: float | None = None) -> Relations:
        """What holds in every compatible model (necessary) and in at least one (possible).

        Parameters
        ----------
        time_limit : float, optional
            Seconds. A pair that is undecided by then counts as possible and not necessary.

        Returns
        -------
        Relations
            By value; in a sorting by class, and for ELECTRE by outranking.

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
        >>> cars.relations().necessary["B"]
        ['A', 'B']
        """
        compatible = self._sound()
        with within(time_limit):
            return relations(compatible)

    def outranking(self) -> Relations:
        """The necessary and possible outranking of an ELECTRE or PROMETHEE model.

        Returns
        -------
        Relations
            Neither relation need be transitive.

        References
        ----------
        Greco, Kadziński, Mousseau and Słowiński, "ELECTRE-GKMS: robust ordinal regression for
        outranking methods", European Journal of Operational Research 214 (2011).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, model="electre")
        >>> cars.add("A outranks B").outranking().necessary["A"]
        ['A', 'B', 'C']
        """
        return relations(self._sound(), outranking=True)

    def ranks(self, time_limit: float | None = None) -> Ranks:
        """Each alternative's best and worst rank over the compatible models.

        Parameters
        ----------
        time_limit : float, optional
            Seconds for the search, 20 by default. A range that is unproved by then is too wide.

        Returns
        -------
        Ranks
            A rank is 1 plus the number of strictly better alternatives.

        References
        ----------
        Kadziński, Greco and Słowiński, "Extreme ranking analysis in robust ordinal regression",
        Omega 40 (2012).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> cars.ranks().ranks["A"]
        (2, 3)
        """
        return ranks(self._sound(), time_limit)

    def necessarily(self, statement: str) -> bool:
        """Whether a statement holds in every compatible model.

        Parameters
        ----------
        statement : str
            Anything that a study could state, such as an intensity or a rank.

        Returns
        -------
        bool
            Proved in exact arithmetic.

        References
        ----------
        Figueira, Greco and Słowiński, "Building a set of additive value functions representing a
        reference preorder and intensities of preference: GRIP method", European Journal of
        Operational Research 195 (2009).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> cars.necessarily("B >= A"), cars.necessarily("B >= C")
        (True, False)
        """
        compatible, formula, _ = self._claim(statement)
        return compatible.prover.find(negation(formula)) is None

    def possibly(self, statement: str) -> bool:
        """Whether a statement holds in some compatible model.

        Parameters
        ----------
        statement : str
            Anything that a study could state, such as an intensity or a rank.

        Returns
        -------
        bool
            Proved in exact arithmetic.

        References
        ----------
        Figueira, Greco and Słowiński, "Building a set of additive value functions representing a
        reference preorder and intensities of preference: GRIP method", European Journal of
        Operational Research 195 (2009).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> cars.possibly("C > B"), cars.possibly("rank(A) in 1..1")
        (True, False)
        """
        compatible, formula, _ = self._claim(statement)
        return compatible.prover.find(formula) is not None

    def _claim(self, text: object) -> tuple[CompatibleSet, Formula, Statement]:
        compatible = self._sound()
        [statement] = parsed(compatible, [text])
        if isinstance(statement, Comparison | Outranks):
            compatible = compatible.pairwise
        with located(cited(text)):
            return compatible, compatible.concluding.formula(statement), statement
