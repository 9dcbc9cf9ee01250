"""ELECTRE-GKMS: a outranks b where concordance reaches the cutting level and nothing vetoes."""

from fractions import Fraction

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError, check_limit
from surefoot.preference.inputs.checks import Interval
from surefoot.preference.inputs.settings import Settings
from surefoot.preference.inputs.table import Performance
from surefoot.preference.models.outranking import MOST_COMPARED, Outranking
from surefoot.proof.claims import Tests
from surefoot.proof.forms import ZERO, Form


class Electre(Outranking):
    """Concordance for a over b is 1 less the total preference for b over a.

    `profiles` are numbered after the table's rows, and before the cited. Unless `pairwise`,
    alternatives are compared with them alone.
    """

    title = "ELECTRE models"
    measure = (
        "the steps of the concordance functions between the differences that occur, the cutting "
        "level and each veto"
    )
    criterion_keys = ("indifference", "preference", "veto")
    valued = False

    def __init__(
        self, table: Performance, settings: Settings, profiles: Floats | None, pairwise: bool
    ) -> None:
        own, cited = np.split(table.valued[0], [len(table.scores)])
        limits = own[:0] if profiles is None else profiles
        scores, others = np.vstack([own, limits, cited]), len(own) + np.arange(len(limits))
        self._pairwise = pairwise or profiles is None
        if self._pairwise:
            check_limit("alternatives that ELECTRE compares in pairs", table.count, MOST_COMPARED)
            others = np.append(np.arange(-len(cited), table.count), others)
        pairs = np.arange(-len(cited), len(own))[:, None], others
        super().__init__(table, settings, scores.T.tolist(), pairs)
        self.cutting_level = self._between(settings.cutting_level)
        self.vetoes: dict[int, Form] = {}
        for j, criterion in enumerate(table.criteria):
            if criterion.veto:
                (low, high, slope), gaps = criterion.veto, self.differences[j]
                if high <= (floor := Fraction(gaps.veto_floor, gaps.denominator)):
                    raise InputError(
                        f"criteria.{criterion.name}: the veto must lie above the preference "
                        + (
                            "threshold at every value."
                            if slope
                            else f"threshold, {float(floor):g}."
                        )
                    )
                if low <= floor:
                    self.positive.append(sum(self.blocks))
                self.vetoes[j] = self._between((max(low, floor), high))

    def outranking(self, first: Ints, second: Ints) -> Tests:
        if not self._pairwise and (second < len(self.table.scores)).any():
            self.refuse("In a sorting, one model's outranking between alternatives")
        forms, against = self.preferences(second, first)
        zero = len(forms)
        forms += [ZERO, self.unit - self.cutting_level]
        left, right = np.full((2, len(first), 1 + len(self.vetoes)), zero)
        left[:, 0], right[:, 0] = zero + 1, against
        used, strict = np.ones((2, *left.shape), bool)
        strict[:, 0] = False
        for k, (j, veto) in enumerate(self.vetoes.items(), 1):
            own = self.differences[j]
            deficits = own.against_veto(second, first)
            used[:, k] = (deficits >= own.veto[0]) & (deficits > own.veto_floor)
            # A sure veto stays as 0 > 0.
            unsure = used[:, k] & (deficits < own.veto[1])
            distinct, which = np.unique(deficits[unsure], return_inverse=True)
            left[unsure, k], right[unsure, k] = len(forms), len(forms) + 1 + which
            forms += [veto, *(self.unit * Fraction(d, own.denominator) for d in distinct.tolist())]
        return Tests(forms, left, right, strict, used, used.sum(axis=1), separate=True)

    def parameters(self) -> dict[str, dict[str, Form]]:
        # A veto with a slope is known, and is no one number.
        criteria = enumerate(self.table.criteria)
        constant = {each.name: j for j, each in criteria if each.veto and not each.veto.slope}
        return super().parameters() | {
            "cutting_level": {"": self.cutting_level},
            "vetoes": {name: self.vetoes[j] for name, j in constant.items()},
        }

    def _between(self, ends: Interval) -> Form:
        """A parameter in an interval is a block of two coordinates, one for each end."""
        if ends[0] == ends[1]:
            return self.unit * ends[0]
        start = sum(self.blocks)
        self.blocks.append(2)
        return Form.run(start, start + 1) * ends[1] + Form.run(start + 1, start + 2) * ends[0]
