"""A NumPy function of the data as a cvxpy atom."""

from collections.abc import Callable, Sequence
from typing import Any

from cvxpy.atoms.elementwise.elementwise import Elementwise

from surefoot.core.arrays import Floats
from surefoot.scenario.canon.tapes.atom_rules import dense


class Applied(Elementwise):  # type: ignore[misc]
    """An entry-by-entry NumPy function of the data or of constants, as a cvxpy expression.

    Parameters
    ----------
    function : callable
        It takes an array, and returns one of the same shape.
    argument : cvxpy expression
        It holds no variable.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import numpy as np
    >>> import surefoot as sf
    >>> boxes, load = cp.Variable(), cp.Parameter()
    >>> program = sf.ScenarioProgram(cp.Minimize(boxes), [sf.Applied(np.ceil, load) <= boxes])
    >>> program.solve({load: [0.4, 2.1]}).cost
    3.0
    """

    def __init__(self, function: Callable[[Floats], Floats], argument: Any) -> None:
        self.function = function
        super().__init__(argument)

    def name(self) -> str:
        return f"{getattr(self.function, '__name__', 'function')}({self.args[0].name()})"

    def numeric(self, values: Sequence[Any]) -> Floats:
        """The function of its argument's value, as cvxpy asks of an atom."""
        return self.function(dense(values[0]))

    def copy(self, args: Any = None, id_objects: Any = None) -> "Applied":
        return Applied(self.function, (args or self.args)[0])

    def sign_from_args(self) -> tuple[bool, bool]:
        return False, False

    def _neither(self, *_: Any) -> bool:
        return False

    is_atom_convex = is_atom_concave = is_incr = is_decr = _neither

    def _grad(self, values: Any) -> list[None]:
        return [None]
