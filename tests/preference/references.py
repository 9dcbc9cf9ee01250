"""The four models, written from their definitions with one variable for each unknown value."""

from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise

import numpy as np

from tests.preference.logic import DRAWN, All, Any, Linear, total


def exact(value):
    return Fraction(str(value))


def ends(value):
    return tuple(map(exact, value if isinstance(value, list) else [value, value]))


def balanced_shapes(points, rng, count, ramps):
    """The manual's mixture at all points but the first, with the process by stick breaking."""
    if len(points) == 2:
        return np.ones((count, 1))
    unit = (points[1:] - points[0]) / np.ptp(points)
    ends = [(0, 1), (0, 0.1), (0, 1 / 3), (1 / 3, 2 / 3), (2 / 3, 1), (0.9, 1)]
    mixture = rng.dirichlet([*(ramps * np.array([1, 0.3, 0.4, 0.6, 0.4, 0.3])), 1], count)
    shapes, left = mixture[:, :-1] @ [np.interp(unit, own, (0, 1)) for own in ends], mixture[:, -1:]
    for last in np.arange(12) == 11:
        jump = left * (1 if last else rng.random((count, 1)))
        shapes, left = shapes + jump * (unit >= rng.random((count, 1))), left - jump
    return shapes


class Model:
    """`scores[a][j]` is larger where better. Rows past `count` are newcomers or profiles."""

    span = 0, 1

    def __init__(self, rows, count, criteria, keys):
        self.criteria, self.keys, self.count = list(criteria.values()), keys, count
        self.scores = [list(map(self.score, row, self.criteria)) for row in rows]
        self.size, self.given, self.chains, self.points, self.boxes = 1, All(), [], [], []
        self.strict = keys.get("monotone") == "strict"
        self.build()

    @staticmethod
    def score(cell, criterion):
        if "levels" in criterion:
            return Fraction(criterion["levels"].index(cell))
        return exact(cell) * (1 if criterion["direction"] == "max" else -1)

    def variable(self):
        self.size += 1
        return Linear({self.size - 1: Fraction(1)})

    def within(self, low, high):
        """A variable that is uniform in an interval."""
        self.boxes.append((self.size, float(low), float(high)))
        own = self.variable()
        self.given += [own >= low, own <= high]
        return own

    def rising(self, points):
        """A function that starts at 0 and never falls; its last value is a weight."""
        steps = len(points) - 1
        self.points.append(np.array(points, float))
        self.chains.append(list(range(self.size, self.size + steps)))
        values = [Linear(), *(self.variable() for _ in range(steps))]
        self.ordered(values)
        return values

    def ordered(self, values):
        self.given += [b > a if self.strict else b >= a for a, b in pairwise(values)]

    def scale(self, j):
        criterion, own = self.criteria[j], [row[j] for row in self.scores[: self.count]]
        if "levels" in criterion:
            return Fraction(0), Fraction(len(criterion["levels"]) - 1)
        own = [self.score(end, criterion) for end in criterion.get("range", ())] or own
        return min(own), max(own)

    def facets(self, a):
        return [self.values[a]]

    def in_place_of(self, a, newcomer):
        """The values of the table's alternatives once the newcomer has taken the place of a."""
        return [self.values[newcomer if b == a else b] for b in range(self.count)]

    def draw(self, rng, count, prior, ramps):
        """Points of the prior, before `given` has had its say."""
        points = np.ones((count, self.size))
        chains = [chain for chain in self.chains if chain]
        steps = [rng.exponential(size=(count, len(chain))).cumsum(axis=1) for chain in chains]
        if prior == "balanced":
            shapes = (
                balanced_shapes(own, rng, count, ramps) for own in self.points if len(own) > 1
            )
            steps = [own * rng.exponential(size=(count, 1)) for own in shapes]
        for chain, own in zip(chains, steps, strict=True):
            points[:, chain] = own / sum(each[:, -1:] for each in steps)
        for place, low, high in self.boxes:
            points[:, place] = rng.uniform(low, high, count)
        return points


class Additive(Model):
    def build(self):
        self.marginals, self.weights, self.shapes = [], [], []
        for j, criterion in enumerate(self.criteria):
            (low, high), column = self.scale(j), [row[j] for row in self.scores]
            points = {low, high, *(s for s in column if low < s < high)}
            if "levels" in criterion:
                points = set(map(Fraction, range(int(high) + 1)))
            if isinstance(given := criterion.get("breakpoints"), int):
                points = {low + (high - low) * k / (given - 1) for k in range(given)}
            elif given:
                points = {low, high, *(self.score(each, criterion) for each in given)}
            value = dict(zip(sorted(points), self.rising(sorted(points)), strict=True))
            self.shapes.append(dict(value))
            self.weights.append(value[high])
            for a, b in pairwise(sorted(points)):
                for s in (s for s in column if a < s < b):
                    value[s] = value[a] + (value[b] - value[a]) * ((s - a) / (b - a))
            value |= {s: self.variable() for s in set(column) - set(value)}
            self.ordered([value[s] for s in sorted(value) if s <= low])
            self.ordered([value[s] for s in sorted(value) if s >= high])
            self.marginals.append([value[s] for s in column])
        self.given.append(total(self.weights).equals(1))
        self.values = list(map(total, zip(*self.marginals, strict=True)))


class Choquet(Model):
    def build(self):
        everything = range(len(self.criteria))
        sets = [set(s) for size in everything for s in combinations(everything, size + 1)]
        self.moebius = [
            (s, self.variable()) for s in sets if len(s) <= self.keys.get("additivity", 2)
        ]

        def capacity(chosen):
            return total(m for s, m in self.moebius if s <= chosen)

        for chosen in sets:
            for j in chosen:
                self.ordered([capacity(chosen - {j}), capacity(chosen)])
        self.given.append(capacity(sets[-1]).equals(1))
        scales, scores = list(map(self.scale, everything)), self.scores
        if self.keys.get("rescale"):
            scores = [
                [(s - low) / (high - low or 1) for s, (low, high) in zip(row, scales, strict=True)]
                for row in scores
            ]
        else:
            self.span = min(low for low, _ in scales), max(high for _, high in scales)

        def integral(row):
            """By levels, and so not by the Möbius formula."""
            return total(
                capacity({j for j in everything if row[j] >= level}) * (level - lower)
                for lower, level in pairwise([0, *sorted(row)])
            )

        self.values = list(map(integral, scores))
        self.weights = [self.index({j}) for j in everything]

    def index(self, chosen):
        return total(m * Fraction(1, len(s - chosen) + 1) for s, m in self.moebius if chosen <= s)

    def draw(self, rng, count, prior, ramps):
        """Capacities are uniform in a box, and the Möbius coefficients are linear in them."""
        points = super().draw(rng, count, prior, ramps)
        if prior == "balanced" and len(self.moebius) == 6:
            return self.mean_of_terms(points, rng)
        for k, (chosen, m) in enumerate(self.moebius):
            last = k == len(self.moebius) - 1
            smaller = total(other for s, other in self.moebius[:k] if last or s < chosen)
            points[:, max(m)] = (1 if last else rng.random(count)) - smaller.at(points)
        return self.mixed(points, rng) if prior == "balanced" else points

    def mixed(self, points, rng):
        """The monotone ones, each mixed with three scores and their minima and maxima."""
        points, sets = points[self.given.holds(points, DRAWN)], [own for own, _ in self.moebius]
        places, shares = [max(m) for _, m in self.moebius], rng.dirichlet(np.ones(4), len(points))
        points[:, places] *= shares[:, 3:]
        for j in range(3):
            own = [each for each in sets if j in each]
            least = [[part == each for part in sets] for each in own]
            most = [[(part <= each) * -((-1) ** len(part)) for part in sets] for each in own[1:]]
            terms = rng.dirichlet([0.4] + [0.5 / 6] * 6, len(points))
            points[:, places] += shares[:, [j]] * terms @ np.array(least + most, float)
        return points

    def mean_of_terms(self, points, rng):
        """Of three scores, their minima and their maxima; max(a, b) is a + b - min(a, b)."""
        own, least, most = np.split(rng.dirichlet([0.4] * 3 + [0.25] * 6, len(points)).T, 3)
        pairs = [chosen for chosen, _ in self.moebius[3:]]
        own = own + np.array([[j in pair for pair in pairs] for j in range(3)]) @ most
        points[:, [max(m) for _, m in self.moebius]] = np.vstack([own, least - most]).T
        return points


def thresholds(criterion):
    indifference = criterion.get("indifference", 0)
    return ends(indifference), ends(criterion.get("preference", indifference))


class Outranking(Model):
    def functions(self, pairs):
        """For each criterion, the unknown preference for each lead that occurs."""
        self.weights, functions = [], []
        for j, criterion in enumerate(self.criteria):
            (q_low, q_high), (p_low, p_high) = thresholds(criterion)
            gaps = {abs(self.scores[a][j] - self.scores[b][j]) for a, b in pairs}
            open_gaps = sorted(d for d in gaps if q_low < d < p_high)
            zero, *inner, weight = self.rising([q_low, *open_gaps, p_high])
            value = {d: zero if d <= q_low else weight for d in gaps}
            value |= dict(zip(open_gaps, inner, strict=True))
            self.given.append(weight > 0)
            self.given += [value[d] > 0 for d in open_gaps if d > q_high]
            self.given += [value[d] < weight for d in open_gaps if d < p_low]
            self.weights.append(weight)
            functions.append(value)
        self.given.append(total(self.weights).equals(1))

        @cache
        def preference(a, b, j):
            lead = self.scores[a][j] - self.scores[b][j]
            return functions[j][lead] if lead > 0 else Linear()

        return preference


class Promethee(Outranking):
    span = -1, 1

    def build(self):
        everyone, rivals = range(len(self.scores)), range(self.count)
        self.preference = pi = self.functions([(a, b) for a in everyone for b in rivals])
        criteria, share = range(len(self.criteria)), Fraction(1, self.count - 1)
        plus = [[total(pi(a, b, j) for b in rivals) * share for j in criteria] for a in everyone]
        minus = [[total(pi(b, a, j) for b in rivals) * -share for j in criteria] for a in everyone]
        self.flows = [[total(plus[a]), total(minus[a])] for a in everyone]
        self.marginals = [[plus[a][j] + minus[a][j] for a in everyone] for j in criteria]
        self.values = list(map(total, self.flows))

    def facets(self, a):
        return self.flows[a] if self.keys.get("flows") == "both" else [self.values[a]]

    def in_place_of(self, a, newcomer):
        table = [newcomer if b == a else b for b in range(self.count)]
        return [total(self.overall(b, c) - self.overall(c, b) for c in table) for b in table]

    def overall(self, a, b):
        return total(self.preference(a, b, j) for j in range(len(self.criteria)))

    def outranks(self, a, b):
        return self.overall(a, b) >= self.overall(b, a)


class Electre(Outranking):
    values = None

    def build(self):
        everyone = range(len(self.scores))
        first_profile = len(everyone) - self.keys["profiles"]
        others = everyone if self.keys["paired"] else everyone[first_profile:]
        self.preference = self.functions([(a, b) for a in range(first_profile) for b in others])
        self.cutting_level = self.within(*ends(self.keys.get("cutting_level", [0.5, 1])))
        self.vetoes = {}
        for j, criterion in enumerate(self.criteria):
            if "veto" in criterion:
                (low, high), floor = ends(criterion["veto"]), thresholds(criterion)[1][1]
                self.vetoes[j] = self.within(max(low, floor), high)
                self.given.append(self.vetoes[j] > floor)

    def outranks(self, a, b):
        concordance = total(k - self.preference(b, a, j) for j, k in enumerate(self.weights))
        vetoes = [v > self.scores[b][j] - self.scores[a][j] for j, v in self.vetoes.items()]
        return All([concordance >= self.cutting_level, *vetoes])


MODELS = {"additive": Additive, "choquet": Choquet, "promethee": Promethee, "electre": Electre}
TRUE, FALSE = All(), Any()
