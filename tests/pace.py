"""CI runs the first cases of a slow family, and `make test-long` the others."""

import pytest


def quick(cases, count):
    def long(case):
        return pytest.param(*case if isinstance(case, tuple) else [case], marks=pytest.mark.long)

    return [case if at < count else long(case) for at, case in enumerate(cases)]
