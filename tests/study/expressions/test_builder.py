import re
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surefoot import InputError, LimitError
from surefoot.study.expressions.builder import Expressions
from surefoot.study.expressions.functions import FUNCTIONS, KEYWORDS

X, D, A = np.array([1.0, -2.0, 3.0]), np.array([-1.5, 0.5, 2.0]), np.arange(9.0).reshape(3, 3)


def builder():
    return Expressions(
        {
            "x": cp.Variable(3, value=X),
            "t": cp.Variable(value=2.0),
            "P": cp.Variable((3, 3), symmetric=True, value=A + A.T),
            "d": cp.Parameter(3, value=D),
            "return": cp.Parameter(value=-0.5),
            "A": A,
            "n": 3,
            "größe": 1.5,
        }
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2 ** 2 + 2 ** -1 * 4 - 6 / 3 / 2", -3),
        ("2 ^ 3 ^ 2 \u2212 1_000 + .5e1", -483),
        ("d @ x + größe * t", D @ X + 3),
        ("(A.T @ x)[n - 1] + A[0, -1]", (A.T @ X)[2] + 2),
        ("x[::-1][:2] + x[[0, 2]]", X[::-1][:2] + X[[0, 2]]),
        ("[[1, 2, 3], [4, 5, 6]] @ x", [6, 12]),
        ("[[t, 1], [return, 0]]", [[2, 1], [-0.5, 0]]),
        ("minimum(d, 1) ** 3", np.minimum(D, 1) ** 3),
        ("2 ** d + sin(d) * t + x / d", 2**D + np.sin(D) * 2 + X / D),
        ("cp.sum(A + P, axis=0)", (2 * A + A.T).sum(axis=0)),
        ("norm(x, 1) + norm(x, inf) + norm(P, 'fro')", 9 + np.linalg.norm(A + A.T)),
        ("hstack([x, t, 1])", [1, -2, 3, 2, 1]),
        ("bmat([[eye(1), ones((1, 1))], [zeros([1, 1]), P[:1, :1]]])", [[1, 1], [0, 0]]),
        ("reshape(hstack([x, d]), (2, 3), order='C')", [X, D]),
        ("sum_largest(x, 2) + max(x) + quad_form(x, eye(3))", 21),
        (" + ".join(["t"] * 300), 600),
    ],
)
def test_values_equal_numpy(text, expected):
    found = builder().value(text)
    assert getattr(found, "value", found) == pytest.approx(np.array(expected))


def test_an_odd_power_of_data_may_be_negative():
    assert not builder().value("d ** 3").is_nonneg()
    assert builder().value("return ** 2 * square(t)").is_convex()


def test_chains_give_one_constraint_a_link():
    low, high = builder().constraints("-2 <= x \u2264 2.5")
    assert (low.value(), high.value()) == (True, False)


@pytest.mark.parametrize(
    ("text", "message", "marked"),
    [
        ("x + retrun <= 1", "Did you mean 'return'", "retrun"),
        ("sum_square(x) <= 1", "Did you mean 'sum_squares'", "sum_square(x)"),
        ("x < 1", "write <=", "<"),
        ("x = 1", "Write ==", "="),
        ("2 t <= 1", r"Write \*", "t"),
        ("t <= 0,5", "with a point", ","),
        ("1 + d * x <= 1", "ambiguous", "d * x"),
        ("max(x, 0) <= 1", "maximum", "max(x, 0)"),
        ("x[3] <= 1", "Count from 0", "x[3]"),
        ("x + [1, 2] <= 1", "a vector of 3 and a vector of 2", "x + [1, 2]"),
        ("1 + t * t <= 1", "neither convex", "t * t"),
        ("square(t) >= 1", "not convex", "square(t) >= 1"),
        ("t <= 1 / 0", "zero", "1 / 0"),
        ("t <= log(-1)", "finite", "log(-1)"),
        ("t >= mean(return)", "For a mean over the scenarios", "mean(return)"),
        ("P >> 0.1", "eye", "P >> 0.1"),
        ("x.sum() <= 1", "only attribute", "."),
        ("sin(t) <= 1", "not variables", "sin(t)"),
        ("x + 1", "needs <=", "x + 1"),
    ],
)
def test_errors_point_at_the_place(text, message, marked):
    with pytest.raises(InputError, match=message) as caught:
        builder().constraints(text)
    *_, shown, marker = str(caught.value).splitlines()
    assert shown[marker.index("^") : len(marker)] == marked


def test_text_is_never_run(tmp_path):
    for text in [f"open('{tmp_path}/made', 'w')", "__import__('os')", "x.__class__", "lambda: 1"]:
        with pytest.raises(InputError):
            builder().value(text)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "(" * 2000 + "t" + ")" * 2000,
        "-" * 2000 + "t",
        "t" + ".T" * 2000,
        "t" + " + t" * 6000,
        "1" * 60_000,
        "eye(100000)",
        "ones([3000, 1]) + ones([1, 3000])",
        "kron(ones([1000, 1000]), ones([1000, 1000]))",
        "diag(x, 1000000)",
        "hstack([" + "sum(ones(3000000)), " * 20 + "])",
    ],
    ids=range(10),
)
def test_limits(text):
    with pytest.raises(LimitError):
        builder().value(text)


@pytest.mark.parametrize(
    ("text", "warns"),
    [("A @ P + P @ A.T <= 0", True), ("P << 0", False), ("x <= 1", False), ("A[:, :1] <= x", True)],
)
def test_likely_slips_draw_a_warning(text, warns):
    build = builder()
    build.constraints(text)
    assert bool(build.warnings) == warns


NUMBERS = ["0", "1", "2", "-1", "0.5", "1e308", "1e-320", "99999999999", "inf"]
LEAVES = st.sampled_from([*"xtPdAn", "return", "'F'", "true", *NUMBERS])


def grown(inner):
    pairs = st.tuples(inner, st.sampled_from(["+", "-", "*", "/", "@", "**", ",", "<="]), inner)
    arguments = st.lists(
        inner | st.builds("{}={}".format, st.sampled_from(KEYWORDS), inner), min_size=1, max_size=3
    )
    return (
        pairs.map(lambda parts: f"({' '.join(parts)})")
        | st.builds("{}({})".format, st.sampled_from(sorted(FUNCTIONS)), arguments.map(", ".join))
        | st.builds("{}[{}]".format, inner, inner | st.builds("{}:{}".format, inner, inner))
        | st.builds("[{}, {}]".format, inner, inner)
    )


SIDES = st.recursive(LEAVES, grown, max_leaves=5)
TEXTS = (
    st.text(max_size=30)
    | st.text("xtPdA01.eT ()[],:+-*/@<>='", max_size=20)
    | st.builds("{} {} {}".format, SIDES, st.sampled_from(["<=", "==", ">>"]), LEAVES)
    | st.builds("{} <= t".format, grown(LEAVES))
)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(TEXTS)
def test_any_text_gives_convex_constraints_or_our_own_error(text):
    try:
        constraints = builder().constraints(text)
    except InputError as error:
        assert str(error)
    else:
        assert all(each.is_dcp() or each.parameters() for each in constraints)


def test_the_reference_page_lists_every_function():
    page = (Path(__file__).parents[3] / "docs/reference/scenario-studies.md").read_text("utf-8")
    assert [name for name in FUNCTIONS if not re.search(f"`{name}[`(]", page)] == []
