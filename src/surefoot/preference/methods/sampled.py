"""The methods whose results are estimated from random models. They load the sampler on use."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Self, get_args

from surefoot.core.checks import whole
from surefoot.core.errors import InputError
from surefoot.preference.inputs import checks
from surefoot.preference.inputs.names import Names, as_name
from surefoot.preference.methods.base import Stated
from surefoot.preference.parts import SHARE_ERROR, VOLUME_ERROR, shares

if TYPE_CHECKING:
    from surefoot.preference.advice.questions import Goal, Question
    from surefoot.preference.stochastic.credibility import Credibility
    from surefoot.preference.stochastic.draws import Sample
    from surefoot.preference.stochastic.volume import Volume


class Sampled(Stated):
    def volume(self, seed: int = 0, error: float = VOLUME_ERROR) -> "Volume":
        """The share of all models that are compatible.

        Models count as uniform in their increments, unless the study states a prior.

        Parameters
        ----------
        seed : int
            Of the draws. A seed gives the same result on any number of threads.
        error : float
            The standard error sought, in log10.

        Returns
        -------
        Volume
            Estimated by multilevel splitting.

        References
        ----------
        Greco, Siskos and Słowiński, "Controlling robustness in ordinal regression models", 75th
        meeting of the EURO Working Group on MCDA (2012).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["A > C"])
        >>> round(cars.volume(error=0.01).share, 1)
        0.5
        """
        from surefoot.preference.stochastic.volume import volume

        return volume(self._sound(), whole("seed", seed), _positive("error", error))

    def credibility(self, seed: int = 0, error: float = SHARE_ERROR) -> "Credibility":
        """The share of compatible models behind each comparison, rank or class.

        These are SMAA's pairwise outranking indices and acceptability indices, under the study's
        prior. Answers that are kept count as right. In a noisy sorting they are the
        fitted model's probabilities.

        Parameters
        ----------
        seed : int
            Of the draws. A seed gives the same result on any number of threads.
        error : float
            The largest standard error sought for any share.

        Returns
        -------
        Credibility
            A necessary pair has exactly 1, and an impossible one exactly 0.

        References
        ----------
        Kadziński and Tervonen, "Robust multi-criteria ranking with additive value models and
        holistic pair-wise preference statements", European Journal of Operational Research 228
        (2013).

        Kadziński and Tervonen, "Stochastic ordinal regression for multiple criteria sorting
        problems", Decision Support Systems 55 (2013).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> cars.credibility().credibility["B"]["A"]
        1.0
        """
        return shares(self._sound_or_fitted(), whole("seed", seed), _positive("error", error))

    def sample(self, count: int, seed: int = 0) -> "Sample":
        """Compatible models, drawn under the study's prior.

        Parameters
        ----------
        count : int
            How many.
        seed : int
            Of the draws. A seed gives the same result on any number of threads.

        Returns
        -------
        Sample
            Its arrays have one row a draw.

        References
        ----------
        Kadziński and Tervonen, "Robust multi-criteria ranking with additive value models and
        holistic pair-wise preference statements", European Journal of Operational Research 228
        (2013).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> cars.sample(100).values.shape
        (100, 3)
        """
        from surefoot.preference.stochastic.draws import sample

        return sample(self._sound(), whole("count", count, 1), whole("seed", seed))

    def next_question(
        self,
        goal: "Goal | None" = None,
        k: int = 3,
        skip: Iterable[Collection[str]] = (),
        seed: int = 0,
    ) -> "Question":
        """The question whose answer is expected to say most about a goal, slips allowed for.

        Parameters
        ----------
        goal : {"winner", "top", "order", "classes"}, optional
            What to settle. By default the winner; in a sorting the classes, and for ELECTRE the
            order.
        k : int
            How many the goal "top" takes.
        skip : iterable of tuple of str
            The `subject` of each question to pass over.
        seed : int
            Of the draws. A seed gives the same result on any number of threads.

        Returns
        -------
        Question
            It also says how sure the goal is, and whether to stop.

        References
        ----------
        Ciomek, Kadziński and Tervonen, "Heuristics for prioritizing pair-wise elicitation questions
        with additive multi-attribute value models", Omega 71 (2017).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> question = cars.next_question()
        >>> question.subject, question.done
        (('B', 'C'), False)
        """
        from surefoot.preference.advice.questions import Goal, next_question

        compatible = self._sound()
        if not goal:
            goal = (
                "classes" if compatible.rule else "winner" if compatible.model.valued else "order"
            )
        checks.one_of("goal", goal, get_args(Goal))
        return next_question(compatible, goal, whole("k", k, 1), skip, whole("seed", seed))

    def answer(self, question: "Question", label: object) -> Self:
        """The same study with an answer, which may be a slip.

        Any answer is taken. Where answers clash, the fewest are set aside.

        Parameters
        ----------
        question : Question
            From `next_question`.
        label : str
            A key of its `answers`: either name of a pair, "equal", "yes", "no", or a class.

        Returns
        -------
        Ranking or Sorting
            A new study.

        References
        ----------
        Ciomek, Kadziński and Tervonen, "Heuristics for prioritizing pair-wise elicitation questions
        with additive multi-attribute value models", Omega 71 (2017).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> question = cars.next_question()
        >>> cars.answer(question, "C").answer(question, "B").set_aside
        ('C > B',)
        """
        if not question.answers:
            raise InputError("This question has no answers, since nothing was left to ask.")
        labels, label = list(question.answers), as_name(label)
        if label == "equal" and '"equal"' in labels:
            label = '"equal"'
        return self.add(question.answers[labels[Names("answer", labels).find(label)]])


def _positive(key: str, value: float) -> float:
    if checks.number(key, value) <= 0:
        raise InputError(f"{key} must be above 0, not {value}.")
    return float(value)
