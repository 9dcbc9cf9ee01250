"""Compiled kernels on disk, between runs."""

import hashlib
import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_log = logging.getLogger(__name__)

_DIGEST_BYTES = 32


class OptionalCache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so a fault in it only costs time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def lists(self, sig: Any, target_context: Any) -> bool:
        """Whether the index names this signature, which is quicker to learn than its code."""
        with suppress(Exception):  # `load_overload` deals with a damaged index.
            return self._index_key(sig, target_context.codegen()) in self._cache_file._load_index()
        return False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first imports its whole compiler, which machine code does not need.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception as error:  # Unpickling a damaged index can raise anything.
            _log.info("Emptying a damaged cache in %s: %r", self.cache_path, error)
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception as error:  # Saving reads the index too.
            _log.info("Could not write to the cache in %s: %r", self.cache_path, error)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Numba would run damaged machine code, or an older source's where only the index was saved."""

    def _digest(self, content: bytes) -> bytes:
        return hashlib.sha256(repr(self._source_stamp).encode() + content).digest()

    def _dump(self, data: Any) -> bytes:
        content: bytes = super()._dump(data)
        return content + self._digest(content)  # Unpickling ignores what follows a pickle.

    def _load_data(self, name: str) -> Any:
        stored = Path(self._data_path(name)).read_bytes()
        content, digest = stored[:-_DIGEST_BYTES], stored[-_DIGEST_BYTES:]
        return pickle.loads(content) if digest == self._digest(content) else None
