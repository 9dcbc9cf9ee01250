"""Kernels run whatever becomes of their cache on disk."""

import errno
import os
import runpy
import shutil
import sys
from importlib import import_module
from unittest.mock import Mock

import numba
import pytest
from numba.core import caching

from surefoot.core import compiled, precompile
from surefoot.core.work import working

SOURCE = "from surefoot.core.compiled import kernel\n@kernel\ndef add(x):\n    return x + {}\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Each call defines the kernel afresh, as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def loaded(amount=None):
        if amount:
            (tmp_path / "kernels.py").write_text(SOURCE.format(amount))
        return runpy.run_path(str(tmp_path / "kernels.py"))["add"]

    return loaded


def is_cached(add):
    return add(1) == 2 and bool(add.stats.cache_hits)


def test_a_sound_cache_is_used(load):
    assert not is_cached(load(1)) and is_cached(load())


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EACCES])
@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
def test_a_failed_write_neither_stops_a_run_nor_leaves_stale_code(load, code, suffix, monkeypatch):
    def refuse(source, target, replace=os.replace):
        if target.endswith(suffix):
            raise OSError(code, os.strerror(code))
        replace(source, target)

    assert load(100)(1) == 101
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", refuse)
        assert load(1)(1) == 2
    assert load()(1) == 2


def test_a_folder_that_is_gone(load, tmp_path):
    add = load(1)
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("A file is in the way.")
    assert add(1) == 2


def test_no_folder_at_all(load, monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    assert not is_cached(load(1)) and not is_cached(load())


def flip_a_byte_of_machine_code(content):
    at = content.index(b"\x7fELF") + 100 if b"\x7fELF" in content else len(content) // 2
    return content[:at] + bytes([content[at] ^ 255]) + content[at + 1 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda content: content[:-40], flip_a_byte_of_machine_code]
)
def test_a_damaged_file_is_replaced(load, suffix, damage, tmp_path):
    load(1)(1)
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    again = load()
    assert again(1) == 2 and not again.stats.cache_hits
    assert is_cached(load())


def test_a_callee_is_translated_once_whatever_constants_it_is_given(load, tmp_path):
    caller = "@kernel\ndef caller(x):\n    return add(x) + add(2) + add(3)\n"
    (tmp_path / "kernels.py").write_text(SOURCE.format(1) + caller)
    kernels = runpy.run_path(str(tmp_path / "kernels.py"))
    assert kernels["caller"](1) == 9 and len(kernels["add"]._callee.overloads) == 1
    assert not kernels["add"].overloads and kernels["add"](5) == 6
    again = runpy.run_path(str(tmp_path / "kernels.py"))["caller"]
    assert again(1) == 9 and again.stats.cache_hits


def test_compiling_is_announced_once_and_loading_is_not(load, caplog):
    compiled._announce.cache_clear()
    watcher = Mock()
    with working(watcher=watcher):
        load(1)(1), load()(1.0), load()(1)
    assert [call.args[0] for call in watcher.start.call_args_list] == 2 * [compiled.COMPILING]
    assert caplog.text.count("Later runs skip this") == 1


@pytest.mark.parametrize("fault", ["", "if sys.argv[0].endswith('precompile.py'): sys.exit(1)"])
def test_another_process_compiles_ahead_or_fails_harmlessly(load, fault, tmp_path, monkeypatch):
    plan = f"import sys, numba\n{fault}\n{SOURCE.format(1)}BATCHES = [{{add: (numba.int64,)}}]"
    name = f"plan_{len(fault)}"
    (tmp_path / f"{name}.py").write_text(plan)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", numba.config.CACHE_DIR)
    monkeypatch.setattr(precompile, "_plan", name)
    with working(jobs=2):
        assert is_cached(import_module(name).add) == (not fault)
