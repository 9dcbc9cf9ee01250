"""Other people's cases and data, read in place from a folder beside the project."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"{relative} is other people's material, and is not beside this checkout")
    return path


def assert_matches(found, expected, tolerance, where="result"):
    """Numbers match within a relative tolerance, and lists of names as sets."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_matches(found[key], value, tolerance, f"{where}.{key}")
    elif isinstance(expected, list) and all(isinstance(each, str) for each in expected):
        assert set(found) == set(expected), where
    elif isinstance(expected, list):
        for one, other in zip(found, expected, strict=True):
            assert_matches(one, other, tolerance, where)
    elif isinstance(expected, float):
        assert abs(found - expected) <= tolerance * max(1, abs(expected)), where
    else:
        assert found == expected, where


def check_case(name):
    import surefoot as sf

    folder = shared(f"cases/{name}")
    case = json.loads((folder / "expected.json").read_text())
    found = sf.run(folder / "study.toml", only=case["only"] or None, seed=0).to_dict()
    assert_matches(found, case["expected"], case.get("tolerance", 0))
