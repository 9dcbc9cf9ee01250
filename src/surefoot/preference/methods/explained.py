"""The methods that say why, and what would change it: by proof, or else in the fitted model."""

import re
from typing import TYPE_CHECKING, Any

from surefoot.core.checks import whole
from surefoot.core.errors import InputError
from surefoot.preference.inputs.names import as_name
from surefoot.preference.inputs.statements import involved
from surefoot.preference.methods.base import parsed
from surefoot.preference.methods.proved import Proved
from surefoot.preference.parts import own_fit
from surefoot.preference.robust.improvement import Improvement, improvement, target

if TYPE_CHECKING:
    from surefoot.preference.explanation.result import Explanation
    from surefoot.preference.fitting.fit import Fit

_STATEMENT = re.compile(r"[<>=\u2264\u2265]|\s(in|outranks)\s")


class Explained(Proved):
    def why(self, first: object, second: object = None, *, seed: int = 0) -> "Explanation":
        """Why an alternative has its place, or is as good as another, or a statement holds.

        Where no model fits the statements and errors = "fit", it explains the fitted model.

        Parameters
        ----------
        first : str
            An alternative or, without `second`, a statement too.
        second : str, optional
            The other alternative.
        seed : int
            Of the draws behind the chances of one alternative.

        Returns
        -------
        Explanation
            The table's figures, with the fewest statements that force the claim or a compatible
            model in which it fails.

        References
        ----------
        Kadziński, Corrente, Greco and Słowiński, "Preferential reducts and constructs in robust
        multiple criteria ranking and sorting", OR Spectrum 36 (2014).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> cars.add("A > C").why("B", "C").statements
        ('B > A', 'A > C')
        """
        from surefoot.preference.explanation import proved

        compatible, alone = (
            self._sound_or_fitted(),
            second is None and self._is_name(as_name(first)),
        )
        if not compatible.consistent or (alone and compatible.fit_leads):
            return self._why_fitted(first, second)
        if second is not None:
            return proved.why_pair(compatible, *map(compatible.table.names.find, (first, second)))
        if not alone:
            compatible, formula, statement = self._claim(first)
            subjects = [*dict.fromkeys(involved(statement))]
            return proved.why_statement(compatible, formula, str(first), subjects)
        from surefoot.preference.explanation.placing import why_class, why_first

        seed, new = whole("seed", seed), self._new
        if new and as_name(first) in new.names:
            a = compatible.table.count + new.names.index(as_name(first))
            return why_class(compatible.with_new(new), a, seed, new.names)
        a = compatible.table.names.find(first)
        if compatible.rule:
            return why_class(compatible, a, seed)
        return why_first(
            compatible, a, seed, self._advice(seed).headline() if self._members else ""
        )

    def improvement(
        self,
        alternative: object,
        criterion: str,
        *,
        rank: int | None = None,
        to: object = None,
        necessarily: bool = False,
    ) -> Improvement:
        """The least value of a criterion at which an alternative reaches a rank or a class.

        Parameters
        ----------
        alternative, criterion : str
            What improves, and on what. The search stays within the criterion's range.
        rank : int, optional
            The rank to reach.
        to : str, optional
            In a sorting, the class to reach instead.
        necessarily : bool
            Whether every compatible model must agree, and not just one. Where no model fits the
            statements and errors = "fit", the fitted model alone counts.

        Returns
        -------
        Improvement
            Its `value` is None where not even the best of the range is enough.

        References
        ----------
        Kadziński, Ciomek, Rychły and Słowiński, "Post factum analysis for robust multiple criteria
        ranking and sorting", Journal of Global Optimization 65 (2016).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> cars.improvement("A", "price", rank=1, necessarily=True).value
        5.0
        """
        compatible = self._sound_or_fitted()
        table, classes = compatible.table, compatible.classes
        if (rank is None) == (to is None) or (rank is None and not classes):
            raise InputError("Give one target: a rank or, in a sorting, a class (`to`).")
        j = table.criterion_names.find(criterion)
        level = classes.find(to) if classes and rank is None else 0
        rank = None if rank is None else whole("rank", rank, 1)
        if not compatible.consistent:
            from surefoot.preference.explanation import fitted

            fit = own_fit(compatible, self._new)
            a = self._row(alternative, fit)
            return fitted.improvement(fit, a, j, rank, level, target(compatible, rank, level))
        return improvement(compatible, table.names.find(alternative), j, rank, level, necessarily)

    def _advice(self, seed: int) -> Any:
        raise NotImplementedError

    def _is_name(self, text: str) -> bool:
        """Whatever has no sign of a statement is a name too, so that its error suggests one."""
        known = text in self._said.table.names or bool(self._new and text in self._new.names)
        return known or not _STATEMENT.search(text)

    def _why_fitted(self, first: object, second: object) -> "Explanation":
        from surefoot.preference.explanation import fitted, proved

        compatible, text = self._compatible, as_name(first)
        fit = own_fit(compatible, self._new)
        if second is not None:
            a, b = (self._row(each, fit) for each in (first, second))
            return fitted.why_pair(fit, a, b, proved.verb(compatible))
        if self._is_name(text):
            return fitted.why_row(fit, self._row(text, fit))
        return fitted.why_statement(fit, parsed(compatible, [text])[0], text)

    def _row(self, name: object, fit: "Fit") -> int:
        """A new alternative is a row of a fit too."""
        names = fit.scored.rows.names
        return (names if as_name(name) in names else self._said.table.names).find(name)
