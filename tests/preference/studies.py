"""Seeded small studies, each held twice: as the user's words, and as the reference's formulas."""

import random
from functools import cached_property
from itertools import pairwise, permutations, product
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

import surefoot as sf
from tests.preference import logic
from tests.preference.logic import All, Any, between, total
from tests.preference.references import FALSE, MODELS, TRUE, exact

WORDS = ["bad", "so so", "fine", "great"]
CLASSES = ["poor", "fair", "good", "best"]


class Statement(NamedTuple):
    """`spec` is a kind and its arguments, as `Study.statement` takes them."""

    text: str
    formula: object
    spec: tuple


class Study:
    models = MODELS

    def __init__(self, rows, criteria, classes=0, new=(), profiles=(), paired=False, **keys):
        self.rows, self.criteria, self.keys = rows, criteria, keys
        self.classes, self.new, self.profiles = CLASSES[:classes], list(new), list(profiles)
        self.names = [chr(ord("A") + a) for a in range(len(rows) + len(new))]
        self.everyone, self.statements = range(len(rows)), []
        # ELECTRE sorting needs no value for a difference between two alternatives, unless `paired`.
        own = keys | {"profiles": len(profiles), "paired": paired or not profiles}
        kind = self.models[keys.get("model", "additive")]
        self.model = model = kind([*rows, *new, *profiles], len(rows), criteria, own)
        self.by_examples, self.thresholds = keys.get("rule") == "examples", []
        if classes and not profiles and not self.by_examples:
            self.thresholds = [model.within(*model.span) for _ in range(classes - 1)]
            chain = [total([model.span[0]]), *self.thresholds, total([model.span[1]])]
            model.given += [b > a for a, b in pairwise(chain)]
        self._witnesses = np.zeros((0, model.size))

    def __repr__(self):
        texts = [each.text for each in self.statements]
        return repr(
            (self.rows, self.criteria, self.classes, self.new, self.profiles, self.keys, texts)
        )

    def table(self, rows, names):
        columns = zip(self.criteria, zip(*rows, strict=True), strict=True)
        return {name: dict(zip(names, own, strict=False)) for name, own in columns}

    def problem(self, texts=None, **more):
        texts = [each.text for each in self.statements] if texts is None else texts
        table, keys = self.table(self.rows, self.names), self.keys | more
        if not self.classes:
            return sf.Ranking(table, self.criteria, texts, **keys)
        if self.profiles:
            keys["profiles"] = self.table(self.profiles, self.classes[1:])
        if self.new:
            keys["new"] = self.table(self.new, self.names[len(self.rows) :])
        return sf.Sorting(table, self.criteria, self.classes, texts, **keys)

    def varied(self, **changes):
        """The same statements about a changed study."""
        own = {"rows": self.rows, "criteria": self.criteria, "classes": len(self.classes)}
        other = Study(**own | {"new": self.new, "profiles": self.profiles} | self.keys | changes)
        other.statements = [other.statement(*each.spec) for each in self.statements]
        return other

    def compatible(self, statements=None):
        statements = self.statements if statements is None else statements
        parts = [self.model.given, *(each.formula for each in statements)]
        for (a, low, _), (b, _, high) in product(self.examples(statements), repeat=2):
            if self.by_examples and low > high:
                parts.append(self.compare([self.model.values[a]], ">", [self.model.values[b]]))
        return All(parts)

    def examples(self, statements=None):
        statements = self.statements if statements is None else statements
        return [each.spec[1:] for each in statements if each.spec[0] == "example"]

    def possibly(self, claim=TRUE, statements=None):
        formula = All([self.compatible(statements), claim])
        if formula.holds(self._witnesses).any():
            return True
        if (point := logic.find(formula, self.model.size)) is not None:
            self._witnesses = np.vstack([self._witnesses, point])
        return point is not None

    def necessarily(self, claim, statements=None):
        return not self.possibly(~claim, statements)

    def extremes(self, form):
        return [s * logic.supremum(self.compatible(), self.model.size, form * s) for s in (-1, 1)]

    def relations(self, claim=None, possibly=None):
        """The necessary and the possible relation, as tables."""
        claim, possibly = claim or self.at_least_as_good, possibly or self.possibly
        claims = [[claim(a, b) for b in self.everyone] for a in self.everyone]
        necessary = [[not possibly(~each) for each in own] for own in claims]
        return np.array(necessary), np.array([list(map(possibly, own)) for own in claims])

    def draws(self, count, seed=0, default="balanced"):
        """Compatible models by plain rejection, and the number of models tried."""
        prior = self.keys.get("prior", default)
        ramps = 0.2 if self.thresholds else 1
        points = self.model.draw(np.random.default_rng(seed), count, prior, ramps)
        places = [max(each) for each in self.thresholds]
        points[:, places] = np.sort(points[:, places], axis=1)
        if places and prior == "balanced":
            usual = norm.ppf(np.arange(1, len(self.classes)) / len(self.classes), 0.5, 0.27)
            shapes = 12.5 * np.diff([0, *usual, 1])
            gaps = np.random.default_rng([seed, 1]).dirichlet(shapes, len(points))
            span = np.array(self.model.span, float)
            points[:, places] = np.interp(gaps.cumsum(axis=1)[:, :-1], (0, 1), span)
        points = points[self.model.given.holds(points, logic.DRAWN)]
        return points[self.compatible().holds(points, logic.DRAWN)], len(points)

    def point(self, function):
        """One of the product's models, in the reference's variables."""
        model, found, point = self.model, function.contents(), np.ones(self.model.size)
        for chain, own in zip(model.chains, found["marginals"].values(), strict=False):
            point[chain] = own["values"][1:]
        named = zip(self.thresholds, found.get("thresholds", {}).values(), strict=True)
        if "moebius" in found:
            named = [
                *named,
                *zip((m for _, m in model.moebius), found["moebius"].values(), strict=True),
            ]
        if "vetoes" in found:
            named = [(model.cutting_level, found["cutting_level"])]
            named += zip(model.vetoes.values(), found["vetoes"].values(), strict=True)
        for variable, value in named:
            point[max(variable)] = value
        return point

    def at_least_as_good(self, a, b):
        if self.classes:
            levels = product(range(1, len(self.classes)), {False, self.by_examples})
            return All(Any([~self.reaches(b, *own), self.reaches(a, *own)]) for own in levels)
        return self.statement("compare", (a, b), (">=",), ()).formula

    def reaches(self, a, level, highest=False):
        """The class of a (by examples, its lowest or its highest) is `level` or above."""
        values = self.model.values
        if not 0 < level < len(self.classes):
            return TRUE if level <= 0 else FALSE
        if self.profiles:
            limits = range(len(self.names) + level - 1, len(self.model.scores))
            return Any(self.model.outranks(a, limit) for limit in limits)
        if not self.by_examples:
            return values[a] >= self.thresholds[level - 1]
        if highest:
            return All(values[a] > values[e] for e, _, high in self.examples() if high < level)
        return Any(values[a] >= values[e] for e, low, _ in self.examples() if low >= level)

    def in_class(self, a, level):
        return All([self.reaches(a, level, True), ~self.reaches(a, level + 1)])

    def rank(self, a, low, high):
        values = self.model.values
        return between(low - 1, high - 1, [values[b] > values[a] for b in self.everyone if b != a])

    def compare(self, left, sign, right):
        if "<" in sign:
            return self.compare(right, sign.replace("<", ">"), left)
        no_worse = All(a >= b for a, b in zip(left, right, strict=True))
        if sign == ">":
            lead, margin = total(left) - total(right), self.keys.get("margin")
            return All([no_worse, lead >= exact(margin) if margin else lead > 0])
        return All([no_worse, self.compare(right, ">=", left)]) if sign == "=" else no_worse

    def statement(self, kind, *arguments):
        return Statement(*getattr(self, f"_{kind}")(*arguments), (kind, *arguments))

    def state(self, kind, *arguments):
        self.statements.append(self.statement(kind, *arguments))
        return self

    @cached_property
    def _titles(self):
        return list(self.criteria)

    def _worth(self, a, on):
        return [total(self.model.marginals[j][a] for j in on)] if on else self.model.facets(a)

    def _on(self, on):
        return f" on {', '.join(self._titles[j] for j in on)}" if on else ""

    def _link(self, a, sign, b, on):
        if self.model.values:
            return self.compare(self._worth(a, on), sign, self._worth(b, on))
        a, b = (b, a) if "<" in sign else (a, b)
        forth, back = self.model.outranks(a, b), self.model.outranks(b, a)
        return All([forth, back if sign == "=" else TRUE if "=" in sign else ~back])

    def _compare(self, chain, signs, on):
        links = list(zip(chain, signs, chain[1:], strict=False))
        text = self.names[chain[0]] + "".join(f" {sign} {self.names[b]}" for _, sign, b in links)
        return text + self._on(on), All(self._link(*link, on) for link in links)

    def _intensity(self, four, sign, on):
        a, b, c, d = (total(self._worth(each, on)) for each in four)
        text = "({}, {}) {sign} ({}, {})".format(*(self.names[k] for k in four), sign=sign)
        return text + self._on(on), self.compare([a - b], sign, [c - d])

    def _weights(self, i, sign, factor, j):
        weights, titles = self.model.weights, self._titles
        formula = self.compare([weights[i]], sign, [weights[j] * exact(factor)])
        return f"weight({titles[i]}) {sign} {factor} * weight({titles[j]})", formula

    def _share(self, j, low, high):
        weight = self.model.weights[j]
        formula = All([weight >= exact(low), weight <= exact(high)])
        return f"weight({self._titles[j]}) in {low}..{high}", formula

    def _interaction(self, i, j, sign, value):
        formula = self.compare([self.model.index({i, j})], sign, [total([exact(value)])])
        return f"interaction({self._titles[i]}, {self._titles[j]}) {sign} {value}", formula

    def _outranks(self, a, b, holds):
        text, formula = f"{self.names[a]} outranks {self.names[b]}", self.model.outranks(a, b)
        return (text, formula) if holds else (f"not {text}", ~formula)

    def _rank(self, a, low, high):
        return f"rank({self.names[a]}) in {low}..{high}", self.rank(a, low, high)

    def _example(self, a, low, high):
        text = f"{self.names[a]} in {self.classes[low]}..{self.classes[high]}"
        if self.by_examples:
            return text, TRUE
        below = ~self.reaches(a, high + 1)
        if self.thresholds[high:]:
            below = self.compare([self.thresholds[high]], ">", [self.model.values[a]])
        return text, All([self.reaches(a, low), below])

    def _gap(self, a, b, sign, gap):
        levels = product(range(len(self.classes)), repeat=2)
        fitting = [(h, k) for h, k in levels if (h - k >= gap if sign == ">=" else h - k <= gap)]
        formula = Any(All([self.in_class(a, h), self.in_class(b, k)]) for h, k in fitting)
        return f"class({self.names[a]}) - class({self.names[b]}) {sign} {gap}", formula

    def _size(self, level, low, high):
        formula = between(low, high, [self.in_class(a, level) for a in self.everyone])
        return f"count({self.classes[level]}) in {low}..{high}", formula


def _criterion(rng, model, keys):
    if model == "choquet" and not keys.get("rescale"):
        return {"direction": "max"}
    criterion = {"direction": rng.choice(["max", "min"])}
    if model == "additive":
        shapes = [{}, {}, {"range": [0, 6]}, {"breakpoints": 2}, {"breakpoints": 3}]
        shapes.append({"breakpoints": [2.5], "range": [1, 5]})
        return rng.choice([{"levels": WORDS}, *(criterion | each for each in shapes)])
    if model != "choquet":
        q, p = rng.choice(
            [(0, 0), (1, 1), (0, 2), (1, 3), ([0, 1], [2, 3]), ([0, 2], [1, 3]), ([1, 2], [2, 2])]
        )
        criterion |= {"indifference": q, "preference": p}
    if model == "electre" and rng.random() < 0.6:
        criterion["veto"] = rng.choice([4, [2, 5], [3.5, 4.5]])
    return criterion


def _keys(rng, model, sorting):
    options = {
        "additive": {"monotone": "strict", "margin": 0.05, "prior": "balanced"},
        "choquet": {"monotone": "strict", "margin": 0.05, "additivity": 3, "rescale": True},
        "promethee": {"margin": 0.05, "prior": "balanced"} | ({} if sorting else {"flows": "both"}),
        "electre": {"cutting_level": rng.choice([0.6, [0.5, 0.75]]), "prior": "balanced"},
    }[model]
    return {"model": model} | {key: own for key, own in options.items() if rng.random() < 0.25}


def _spec(rng, study, ties, convex):
    model, count, levels = study.keys["model"], len(study.rows), len(study.classes)
    (a, b, c), (i, j) = rng.sample(range(count), 3), rng.sample(range(len(study.criteria)), 2)
    sign, other = rng.choices([">", ">", "<", *([">=", "<=", "="] if ties else [])], k=2)
    on = rng.choice([(), (), (i,), (i, j)]) if model in ("additive", "promethee") else ()
    low = rng.randint(1, count)
    specs = [("weights", i, sign, rng.choice([1, 2]), j), ("share", i, 0.1, rng.choice([0.3, 0.6]))]
    if not study.profiles:
        specs += [("compare", (a, b), (sign,), ())] * 3 + [
            ("compare", (a, b, c), (sign, other), on)
        ]
    if model != "electre":
        specs.append(("intensity", (a, b, c, rng.randrange(count)), sign, on))
        specs += [("rank", a, low, min(count, low + rng.randint(0, 2)))] * 2 * (not convex)
    if model == "choquet":
        specs.append(("interaction", i, j, sign, rng.choice([0, 0, 0.1])))
    if model in ("electre", "promethee") and not study.profiles:
        specs += [("outranks", a, b, rng.random() < 0.5)] * 3
    if levels:
        level = rng.randrange(levels)
        specs += [("example", a, level, min(levels - 1, level + (rng.random() < 0.3)))] * len(specs)
        if not study.by_examples and not convex:
            specs += [("gap", a, b, rng.choice([">=", "<="]), rng.randint(-1, 1))] * 3
            specs += [("size", level, low // 2, low // 2 + rng.randint(0, 1))] * 3
    return rng.choice(specs)


def random_statement(rng, study, ties=True, convex=False):
    return study.statement(*_spec(rng, study, ties, convex))


def random_study(
    seed, model="additive", rule=None, *, size=5, stated=4, new=0, keep=None, kinds=(), **more
):
    """A table full of ties. A drawn statement stays if `keep` agrees; by default, if it can hold.

    `rule` makes it a sorting, and `kinds` are the flags of `random_statement`.
    """
    rng = random.Random(f"{seed} {model} {rule}")
    keys = _keys(rng, model, rule) | ({"rule": rule} if rule == "examples" else {}) | more
    keys = {key: value for key, value in keys.items() if value is not None}
    criteria = {name: _criterion(rng, model, keys) for name in ("x", "y", "z")}

    def rows(count, low=1, high=5):
        return [
            [rng.choice(own.get("levels") or range(low, high + 1)) for own in criteria.values()]
            for _ in range(count)
        ]

    table, classes, profiles = rows(size), rng.randint(2, 4) if rule else 0, []
    if rule and model == "electre":
        columns = zip(zip(*rows(classes - 1), strict=True), criteria.values(), strict=True)
        ordered = (sorted(own, reverse=each["direction"] == "min") for own, each in columns)
        profiles = list(zip(*ordered, strict=True))
    study = Study(table, criteria, classes, rows(new, -1, 7), profiles, **keys)
    for _ in range(rng.randint(stated // 2, stated)):
        study.statements.append(random_statement(rng, study, **dict(kinds)))
        if not (keep or Study.possibly)(study):
            study.statements.pop()
    return study


KINDS = [
    *((model, rule) for model in MODELS for rule in (None, "thresholds")),
    *((model, "examples") for model in ("additive", "choquet", "promethee")),
]
VALUED = [(model, rule) for model, rule in KINDS if model != "electre"]


def pairs(study):
    return permutations(study.everyone, 2)
