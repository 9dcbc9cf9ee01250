"""The parts of cvxpy that scenario programs support. Anything else is refused by name.

These are lists of what is allowed, so that what a later cvxpy adds is refused until it is tested.
"""

from collections.abc import Sequence
from typing import Any

import cvxpy as cp
from cvxpy.atoms.atom import Atom

from surefoot.core.errors import InputError
from surefoot.scenario.canon.rewrite import nodes, quoted

CONSTRAINTS = {
    *("Inequality", "Equality", "Zero", "NonNeg", "NonPos", "PSD", "SOC", "RSOC", "ExpCone"),
    *("PowCone3D", "PowCone3DApprox", "PowConeND", "FiniteSet"),
}
# By class name. An atom of the data or of constants alone is only evaluated, so any will do.
ATOMS = {
    *("AddExpression", "NegExpression", "MulExpression", "multiply", "DivExpression", "Promote"),
    *("index", "special_index", "reshape", "transpose", "broadcast_to", "upper_tri", "diag_vec"),
    *("diag_mat", "Hstack", "Vstack", "Concatenate", "Sum", "Trace", "cumsum", "kron", "conv"),
    *("convolve", "real", "imag", "conj", "nonneg_wrap", "nonpos_wrap", "symmetric_wrap"),
    *("psd_wrap", "nsd_wrap", "skew_symmetric_wrap", "hermitian_wrap"),
    *("abs", "maximum", "minimum", "max", "min", "cummax", "sum_largest", "dotsort", "norm1"),
    *("norm_inf", "Pnorm", "PnormApprox", "Power", "PowerApprox", "GeoMean", "GeoMeanApprox"),
    *("HuberAtom", "QuadForm", "quad_over_lin", "MatrixFrac", "exp", "log", "log1p", "entr"),
    *("xexp", "logistic", "kl_div", "rel_entr", "log_sum_exp", "lambda_max", "sigma_max"),
    *("lambda_sum_largest", "normNuc", "log_det", "tr_inv"),
}
ATTRIBUTES = {
    *("nonneg", "nonpos", "pos", "neg", "symmetric", "diag", "PSD", "NSD", "boolean", "integer"),
    *("sparsity", "bounds"),
}
_NOT_CONVEX = " If it is not convex, certify a local solver with pick_to_learn."


def check_supported(expressions: Sequence[Any], constraints: Sequence[Any]) -> None:
    for each in constraints:
        if type(each).__name__ not in CONSTRAINTS:
            raise InputError(
                f"cvxpy's {type(each).__name__} constraint is not supported. Write it with "
                "<=, >=, ==, << or >>."
            )
    for node in nodes([*expressions, *constraints]):
        if isinstance(node, cp.Variable | cp.Parameter):
            _check_leaf(node)
        elif type(node).__name__ not in {*ATOMS, "Constant"} and (
            not isinstance(node, Atom) or node.variables()
        ):
            raise InputError(
                f"cvxpy's {type(node).__name__} is not supported, in {quoted(node)}. Write it "
                f"with other atoms.{'' if node.is_dcp() else _NOT_CONVEX}"
            )


def _check_leaf(leaf: Any) -> None:
    if leaf.is_complex():
        raise InputError(f"{leaf.name()} is complex. Write it as a real and an imaginary part.")
    if not leaf.size:
        raise InputError(f"{leaf.name()} has no entries. Leave it out of the program.")
    for name, given in leaf.attributes.items():
        if name not in ATTRIBUTES and given is not None and given is not False:
            raise InputError(f"The attribute {name} of {leaf.name()} is not supported.")
