"""A fitted model's JSON file: writing it, reading it, and applying it to a table file."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field

from surefoot.core.errors import InputError, check_limit, located
from surefoot.core.version import __version__
from surefoot.preference.fitting.fit import Fit
from surefoot.preference.inputs.costs import read_costs
from surefoot.preference.inputs.criteria import Criterion, read_criteria
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.requirements import read_requirements
from surefoot.preference.inputs.settings import Missing
from surefoot.preference.models.assignment_rules import read_classes
from surefoot.preference.scoring.grading import Grading, Noise
from surefoot.preference.scoring.model import MODEL_FORMAT, FittedModel
from surefoot.preference.scoring.scorer import Scale, Scorer
from surefoot.study.files.document import Study
from surefoot.study.files.saving import write_atomically
from surefoot.study.keys import Keys, TableSource, checked
from surefoot.study.preference.keys import RankingKeys, preference_keys
from surefoot.study.preference.problem import build, frame_of
from surefoot.study.result import StudyResult
from surefoot.study.tables.formats.delimited import read_text

MOST_MODEL_BYTES = 100_000_000
_ADVICE = "Write one with `surefoot run STUDY.toml --save MODEL.json`."


def _ordinary(number: float) -> float:
    if not abs(number) < 1e100:
        raise ValueError(f"{number} is not a number of ordinary size.")
    return number


Number = Annotated[float, Field(strict=True), AfterValidator(_ordinary)]


class _ScaleKeys(Keys):
    direction: Literal["min", "max"] | None = None
    shape: str | None = None
    percent: bool = False
    levels: list[str] | None = None
    points: list[Number] | None = None
    values: Annotated[list[Number], Field(min_length=1)]


class _TermKeys(Keys):
    criteria: Annotated[list[str], Field(min_length=1)]
    value: Number


class _NoiseKeys(Keys):
    slope: Annotated[Number, Field(gt=0)]
    midpoints: list[Number]
    floor: Annotated[Number, Field(ge=0)] = 0.0


class _ModelKeys(Keys):
    format: int
    kind: str
    version: str = ""
    method: str = "stated"
    criteria: dict[str, _ScaleKeys]
    moebius: Annotated[list[_TermKeys], Field(min_length=1)] | None = None
    classes: list[str] | None = None
    thresholds: list[Number] = Field(default_factory=list)
    noise: _NoiseKeys | None = None
    costs: Any = None
    require: list[str] = Field(default_factory=list)
    missing: Missing = "stop"
    missing_codes: tuple[float | str, ...] = ()


def save_model(model: Fit | FittedModel, path: str | Path) -> None:
    """Write a fit as readable JSON, which every later release will open.

    A file of that name is replaced in one step, so it is never left half written.

    Parameters
    ----------
    model : Fit or FittedModel
        Of the additive or the Choquet model.
    path : str or pathlib.Path
        It must end in ``.json``.

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> sf.save_model(cars.fit(), "cars.json")
    """
    if not isinstance(model, Fit | FittedModel):
        raise InputError(f"Only a fit can be saved, not {type(model).__name__}. Call fit() first.")
    write_atomically(model_path(path), model_bytes(model))


def model_bytes(model: Fit | FittedModel) -> bytes:
    kept = model.model if isinstance(model, Fit) else model
    return f"{_laid_out(kept.to_dict())}\n".encode()


def model_path(path: str | Path) -> Path:
    """The ending keeps a model from taking the place of a study or a table."""
    if Path(path).suffix.lower() != ".json":
        raise InputError(f"A model's name must end in .json, not {Path(path).name!r}.")
    return Path(path)


def _laid_out(value: Any, indent: str = "") -> str:
    """One key a line, with each list of numbers or words kept on its line."""
    inner = indent + "  "
    if isinstance(value, dict):
        lines = (f"{inner}{_laid_out(key)}: {_laid_out(own, inner)}" for key, own in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        lines = (inner + json.dumps(each, ensure_ascii=False) for each in value)
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def load_model(path: str | Path) -> FittedModel:
    """Read a saved fit. It needs neither the old study nor its table.

    Parameters
    ----------
    path : str or pathlib.Path
        What `save_model` or ``surefoot run --save`` wrote, or the JSON of a run with a fit.

    Returns
    -------
    FittedModel
        Its ``apply`` scores or classifies further rows.

    Raises
    ------
    InputError
        If the file is no model, is damaged, or is of a later format.

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> sf.save_model(cars.fit(), "cars.json")
    >>> sf.load_model("cars.json").apply(table).ranks["B"]
    1
    """
    with located(str(path)):
        keys = checked(_ModelKeys, _document(Path(path)))
        stated = {
            name: own.model_dump(exclude={"points", "values"})
            for name, own in keys.criteria.items()
        }
        scales = tuple(map(_scale, read_criteria(stated), keys.criteria.values()))
        names = Names("criterion", keys.criteria)
        moebius: dict[tuple[int, ...], float] = {}
        for term in keys.moebius or ():
            own = tuple(sorted({*map(names.find, term.criteria)}))
            if own in moebius:
                raise InputError(f"moebius: {term.criteria} is given twice. Keep one.")
            moebius[own] = term.value
        read_requirements(keys.require)
        scorer = Scorer(scales, moebius or None)
        rules = tuple(keys.require), keys.missing, keys.missing_codes
        return FittedModel(scorer, _grading(keys), keys.method, *rules)


def _document(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"there is no such file. {_ADVICE}")
    check_limit("bytes of model", path.stat().st_size, MOST_MODEL_BYTES)
    try:
        found = json.loads(read_text(path)[0], object_pairs_hook=_unrepeated)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid JSON ({error}). {_ADVICE}") from None
    if isinstance(found, dict) and isinstance(found.get("fit"), dict):
        found = found["fit"].get("model")
    if not isinstance(found, dict) or found.get("kind") != "model":
        raise InputError(f"this is no saved model. {_ADVICE}")
    if type(number := found.get("format")) is not int or not 1 <= number <= MODEL_FORMAT:
        raise InputError(
            f"the model has format {number!r:.20}, and Surefoot {__version__} reads the formats up "
            f"to {MODEL_FORMAT}. If it comes from a later release, upgrade Surefoot."
        )
    return found


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    Names("key", (key for key, _ in pairs))
    return dict(pairs)


def _scale(criterion: Criterion, keys: _ScaleKeys) -> Scale:
    with located(f"criteria.{criterion.name}"):
        if (keys.levels is None) == (keys.points is None):
            raise InputError("give either points or levels.")
        given = range(len(keys.levels)) if keys.levels else keys.points
        points = criterion.sign * np.array(given, float) + 0.0
        if (np.diff(points) <= 0).any():
            raise InputError("points must run from the worst to the best, each one once.")
        return Scale(criterion, points, _rising("values", keys.values, len(points)))


def _grading(keys: _ModelKeys) -> Grading | None:
    if keys.classes is None:
        if keys.thresholds or keys.noise or keys.costs:
            raise InputError("thresholds, noise and costs need the key 'classes'. Add it.")
        return None
    classes, noise = read_classes(keys.classes), None
    thresholds = _rising("thresholds", keys.thresholds, len(classes) - 1)
    if keys.noise:
        if keys.noise.floor * len(classes) >= 1:
            raise InputError(f"noise.floor must be below 1 / {len(classes)}.")
        midpoints = _rising("midpoints", keys.noise.midpoints, len(classes) - 1)
        noise = Noise(keys.noise.slope, midpoints, keys.noise.floor)
    costs = None if keys.costs is None else read_costs(keys.costs, classes)
    if costs is not None and not (noise and np.allclose(noise.thresholds(costs), thresholds)):
        raise InputError(
            "the thresholds are not those of the costs. Change the costs in the study and save it "
            "again, or remove them here."
        )
    return Grading(classes.all, thresholds, noise, costs)


def _rising(key: str, numbers: Sequence[float], count: int) -> Any:
    if len(numbers) != count or (np.diff(numbers) < 0).any():
        raise InputError(f"{key} must be {count:,} in number, and none below the one before.")
    return np.array(numbers, float)


def apply_file(model_file: Path, table: Path, reading: dict[str, Any]) -> StudyResult:
    """The table is read as a study with the model's criteria would read it."""
    model = load_model(model_file)
    if not table.is_file():
        raise InputError(f"There is no file {table}. Name a CSV file or a workbook.")
    study = Study(table, f'kind = "{"sorting" if model.grading else "ranking"}"')
    study.keys = written = model.to_dict()
    source = TableSource.of(
        {"missing_codes": model.missing_codes or None} | reading | {"file": table.name}
    )
    criteria = {
        name: {key: own[key] for key in ("direction", "levels") if key in own}
        for name, own in written["criteria"].items()
    }
    rules = {"require": written["require"], "missing": model.missing}
    keys = checked(RankingKeys, {"table": source, "criteria": criteria, **rules})
    with study.located():
        frame, required = frame_of(study, source, keys, "table")
        return StudyResult.of(study, replace(model, require=tuple(required)).apply(frame), seed=0)


def model_of(study: Study, found: StudyResult) -> FittedModel:
    """The fit in a study's findings, or else its own, with the study's codes for gaps."""
    with study.located():
        fit = found.parts.get("fit") or build(study).fit()
        return replace(fit.model, missing_codes=preference_keys(study).table.missing_codes or ())
