"""Thresholds that grow with the value, against ELECTRE and PROMETHEE worked out pair by pair."""

import random
from fractions import Fraction
from itertools import permutations

import pytest

import surefoot as sf

WEIGHTS = {"x": Fraction(5, 10), "y": Fraction(3, 10), "z": Fraction(2, 10)}
STATED = [f"weight({name}) = {float(weight)}" for name, weight in WEIGHTS.items()]


def size(line, worse, better):
    value = better if line.get("of") == "better" else worse
    return Fraction(str(line["slope"])) * value + line["intercept"]


def lead(table, criteria, name, a, b):
    """a's lead over b, and the thresholds for this pair."""
    own, sign = criteria[name], 1 if criteria[name]["direction"] == "max" else -1
    worse, better = sorted([table[name][a], table[name][b]], key=lambda value: sign * value)
    limits = {key: size(line, worse, better) for key, line in own.items() if key != "direction"}
    return sign * (table[name][a] - table[name][b]), limits


def case(seed, lines):
    rng = random.Random(seed)
    table = {name: {a: 10 * rng.randint(8, 16) for a in "ABCDEF"} for name in WEIGHTS}
    criteria = {name: {"direction": rng.choice(["min", "max"])} | lines for name in WEIGHTS}
    return table, criteria


@pytest.mark.parametrize("of", ["worse", "better"])
@pytest.mark.parametrize("seed", range(5))
def test_sharp_thresholds_give_the_one_outranking(seed, of):
    table, criteria = case(
        seed,
        {
            "indifference": {"slope": 0.1, "intercept": 0, "of": of},
            "veto": {"slope": 0.25, "intercept": 10, "of": of},
        },
    )
    found = sf.Ranking(table, criteria, STATED, model="electre", cutting_level=0.7).relations()
    for a, b in permutations("ABCDEF", 2):
        leads = {name: lead(table, criteria, name, b, a) for name in WEIGHTS}
        agree = sum(WEIGHTS[name] for name, (d, at) in leads.items() if d <= at["indifference"])
        holds = agree >= Fraction(7, 10) and all(d < at["veto"] for d, at in leads.values())
        assert (b in found.necessary[a]) == (b in found.possible[a]) == holds


@pytest.mark.parametrize("seed", range(4))
def test_the_straight_line_is_a_compatible_model(seed):
    lines = {
        "indifference": {"slope": 0.05, "intercept": 1},
        "preference": {"slope": 0.3, "intercept": 2},
    }
    table, criteria = case(seed, lines)

    def preference(a, b):
        total = 0
        for name, weight in WEIGHTS.items():
            d, at = lead(table, criteria, name, a, b)
            share = (d - at["indifference"]) / (at["preference"] - at["indifference"])
            total += weight * min(max(share, 0), 1)
        return total

    said = [
        f"{'' if preference(a, b) >= preference(b, a) else 'not '}{a} outranks {b}"
        for a, b in permutations("ABCDEF", 2)
    ]
    assert sf.Ranking(table, criteria, [*STATED, *said], model="promethee").consistent


def test_one_difference_counts_for_less_between_large_values():
    table = {"x": {"A": 12, "B": 10, "C": 102, "D": 100}}
    criteria = {"x": {"direction": "max", "indifference": {"slope": 0.1}}}
    found = sf.Ranking(table, criteria, model="electre").relations()
    assert "C" in found.necessary["D"]
    assert "A" not in found.possible["B"]


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"indifference": {"slope": 0.1, "intercept": -5}}, "at the value 10.0, .* negative"),
        ({"indifference": {"slope": 0.1}, "preference": 5}, "at the value 100.0, .* lies above"),
        ({"indifference": [0, 1], "preference": {"slope": 0.2}}, "not an interval"),
        ({"preference": {"slope": 0.2}, "veto": {"slope": 0.1, "intercept": 5}}, "every value"),
        ({"preference": {"slope": 5, "of": "better"}}, "slope = 0.05"),
        ({"preference": {"slop": 1}}, "Did you mean 'slope'"),
    ],
)
def test_lines_that_make_no_sense(keys, fault):
    with pytest.raises(sf.InputError, match=fault):
        sf.Ranking({"x": {"A": 10, "B": 100}}, {"x": {"direction": "max"} | keys}, model="electre")
