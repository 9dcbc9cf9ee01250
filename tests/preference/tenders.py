"""Seeded small tenders with ranges, shapes, a tree and excluded bids, and their brute force.

The reference gives each range a variable of its own between its two ends, and draws by plain
rejection: a model, then a score in every range, then the test of every statement.
"""

import random
from itertools import pairwise, product

import numpy as np

import surefoot as sf
from tests.preference import logic, references
from tests.preference.logic import total
from tests.preference.studies import WORDS, Study, random_statement

TREE = {"pair": ["x", "z"], "trio": ["pair", "y"]}
NODES = {"pair": (0, 2), "trio": (0, 1, 2)}


def end(cell, side):
    return cell[side] if isinstance(cell, tuple) else cell


class Ranged:
    """Builds the plain model on each row's two ends, and puts a variable between them."""

    def __init__(self, rows, count, criteria, keys):
        self.cells, self.rows = rows, len(rows)
        both = [[end(cell, side) for cell in row] for side in (0, -1) for row in rows]
        super().__init__(both, count, criteria, keys)

    def scale(self, j):
        if self.criteria[j].keys() & {"range", "levels"}:
            return super().scale(j)
        own = [self.scores[a + k][j] for a in range(self.count) for k in (0, self.rows)]
        return min(own), max(own)

    def between(self, low, high):
        self.given += [(own := self.variable()) >= low, own <= high]
        return own

    def drawn_score(self, a, j, rng, count):
        low, high = sorted(float(self.scores[a + k][j]) for k in (0, self.rows))
        if "levels" in self.criteria[j]:
            return rng.integers(low, high + 1, count)
        return rng.uniform(low, high, count)


class Additive(Ranged, references.Additive):
    def build(self):
        linear = [own.get("shape") == "linear" for own in self.criteria]
        self.criteria = [
            c | {"breakpoints": 2} if s else c for c, s in zip(self.criteria, linear, strict=True)
        ]
        super().build()
        self.unknowns = {}
        for j, own in enumerate(self.marginals):
            curve = self.shapes[j] | {
                row[j]: value for row, value in zip(self.scores, own, strict=True)
            }
            steps = pairwise(sorted(curve))
            slopes = [(curve[b] - curve[a]) * (1 / (b - a)) for a, b in steps]
            shape = self.criteria[j].get("shape")
            for a, b in pairwise(slopes):
                self.given += [a >= b] * (shape in ("concave", "linear"))
                self.given += [a <= b] * (shape in ("convex", "linear"))
            for a in range(self.rows):
                low, high = sorted((a, a + self.rows), key=lambda k: self.scores[k][j])
                if self.scores[low][j] < self.scores[high][j]:
                    own[a] = self.between(own[low], own[high])
                    self.unknowns[a, j] = max(own[a])
        self.values = list(map(total, zip(*self.marginals, strict=True)))[: self.rows]

    def draw(self, rng, count, prior, ramps):
        points = super().draw(rng, count, prior, ramps)
        if self.keys.get("tree") and prior == "balanced":
            pair, trio, top = rng.random((3, count, 1))
            weights = [top * trio * pair, top * (1 - trio), top * trio * (1 - pair), 1 - top]
            for chain, weight in zip(self.chains, weights, strict=True):
                points[:, chain] *= weight / points[:, chain[-1:]]
        for (a, j), place in self.unknowns.items():
            scores, heights = self.drawn_score(a, j, rng, count), points[:, self.chains[j]]
            rises = np.diff(heights, prepend=0)
            reached = (scores[:, None] - self.points[j][:-1]) / np.diff(self.points[j])
            points[:, place] = (rises * reached.clip(0, 1)).sum(axis=1)
        return points


class Choquet(Ranged, references.Choquet):
    def build(self):
        super().build()
        low, high = self.values[: self.rows], self.values[self.rows :]
        self.values = [a if a == b else self.between(a, b) for a, b in zip(low, high, strict=True)]

    def draw(self, rng, count, prior, ramps):
        points = super().draw(rng, count, prior, ramps)
        for a, row in enumerate(self.cells):
            if self.values[a].keys() - {max(m) for _, m in self.moebius}:
                scores = np.array([self.drawn_score(a, j, rng, count) for j in range(len(row))])
                terms = (m.at(points) * scores[list(s)].min(axis=0) for s, m in self.moebius)
                points[:, max(self.values[a])] = sum(terms)
        return points


class Promethee(references.Promethee):
    def functions(self, pairs):
        """A statement may compare two excluded bids."""
        return super().functions([*product(range(len(self.scores)), repeat=2)])


class Tender(Study):
    """Its `new` rows are bids in the table that fail a requirement."""

    models = references.MODELS | {"additive": Additive, "choquet": Choquet, "promethee": Promethee}

    def problem(self, texts=None, **more):
        texts = [each.text for each in self.statements] if texts is None else texts
        written = [
            ["{}..{}".format(*cell) if isinstance(cell, tuple) else cell for cell in row]
            for row in self.rows + self.new
        ]
        # The excluded come first, so that no row keeps its number by luck.
        names = self.names[::-1]
        table, keys = self.table(written[::-1], names), self.keys | more
        table["late"] = {name: int(name not in self.names[: len(self.rows)]) for name in names}
        order = names[: len(self.new)] + self.names[: len(self.rows)]
        table = {column: {name: own[name] for name in order} for column, own in table.items()}
        keys["require"] = ["late < 1"]
        if not self.classes:
            return sf.Ranking(table, self.criteria, texts, **keys)
        if self.profiles:
            keys["profiles"] = self.table(self.profiles, self.classes[1:])
        return sf.Sorting(table, self.criteria, self.classes, texts, **keys)

    def on(self, node):
        """The claim that a is at least as good as b on the node."""
        return lambda a, b: self.statement("compare", (a, b), (">=",), NODES[node]).formula

    def ranks_on(self, node):
        values = [total(self._worth(a, NODES[node])) for a in self.everyone]
        ends = {}
        for a, own in enumerate(values):
            ahead = [other > own for other in values if other is not own]
            ranks = [k + 1 for k in self.everyone if self.possibly(logic.between(k, k, ahead))]
            ends[self.names[a]] = ranks[0], ranks[-1]
        return ends

    def _node(self, node, sign, share):
        weight = total(self.model.weights[j] for j in NODES[node])
        formula = self.compare([weight], sign, [total([references.exact(share) / 100])])
        return f"weight({node}) {sign} {share}%", formula

    def _on(self, on):
        nodes = {own: name for name, own in NODES.items() if self.keys.get("tree")}
        return f" on {nodes[on]}" if on in nodes else super()._on(on)


def _criterion(rng, model, shapes):
    if model == "choquet":
        return {"direction": "max"}
    criterion = {"direction": rng.choice(["max", "min"])}
    if model != "additive":
        return criterion | {"indifference": rng.choice([0, 1]), "preference": [2, 3]}
    kinds = [{}, {"breakpoints": 3}, {"shape": "linear"}]
    kinds += [{"shape": "concave"}, {"shape": "convex"}, {"shape": "concave"}] * shapes
    return rng.choice([{"levels": WORDS}, *(criterion | each for each in kinds)])


def random_tender(
    seed, model="additive", rule=None, *, size=4, stated=4, excluded=2, drawn=False, **keys
):
    """With `drawn`, it is one that the reference can draw: no tie, bend or value off a scale."""
    rng = random.Random(f"tender {seed} {model} {rule}")
    tree = model in ("additive", "promethee")
    keys = {"model": model} | ({"tree": TREE} if tree else {}) | keys
    keys |= {"rule": rule} if rule == "examples" else {}
    shapes = not drawn or keys.get("prior") == "uniform"
    criteria = {name: _criterion(rng, model, shapes) for name in "xyzw"[: 3 + tree]}

    def cell(criterion, low, high, ranges):
        scale = criterion.get("levels") or range(low, high + 1)
        first, second = sorted(rng.sample(range(len(scale)), 2))
        return (
            (scale[first], scale[second]) if ranges and rng.random() < 0.25 else rng.choice(scale)
        )

    def rows(count, low, high, ranges=model in ("additive", "choquet")):
        return [[cell(own, low, high, ranges) for own in criteria.values()] for _ in range(count)]

    table = rows(size, 1, 5)
    for j, own in enumerate(criteria.values()):
        if "levels" not in own:
            first, second = rng.sample(range(size), 2)
            table[first][j], table[second][j] = 1, 5
    classes, profiles = 3 if rule else 0, []
    if rule and model == "electre":
        profiles = [
            [k if c["direction"] == "max" else 6 - k for c in criteria.values()] for k in (2, 4)
        ]
    others = rows(excluded, *((1, 5) if drawn else (-1, 7)))
    study = Tender(table, criteria, classes, others, profiles, **keys)
    outsiders = range(size, size + excluded)
    wanted = [_about(rng, study, a) for a in outsiders]
    if tree:
        wanted.append(("node", "pair", rng.choice([">", "<"]), 40))
        wanted.append(("compare", tuple(rng.sample(range(size), 2)), (">",), NODES["trio"]))
    specs = [random_statement(rng, study, not drawn, drawn).spec for _ in range(stated)]
    for spec in wanted + specs[: rng.randint(stated // 2, stated)]:
        study.statements.append(study.statement(*spec))
        if not study.possibly():
            study.statements.pop()
    # An excluded bid that nobody names has no break points, but the reference gives it some.
    words = {word for each in study.statements for word in each.text.split()}
    if drawn and not words.issuperset(study.names[size:]):
        sizes = {"size": size, "stated": stated, "excluded": excluded}
        return random_tender(f"{seed}+", rule=rule, drawn=drawn, **sizes, **keys)
    return study


def _about(rng, study, outsider):
    if study.classes:
        return "example", outsider, (level := rng.randrange(3)), level
    other = rng.choice([a for a in range(len(study.names)) if a != outsider])
    if study.keys["model"] in ("electre", "promethee") and rng.random() < 0.5:
        return "outranks", outsider, other, rng.random() < 0.5
    return "compare", (outsider, other), (rng.choice("<>"),), ()
