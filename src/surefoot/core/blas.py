"""Keeping the linear algebra library on one thread.

Our work is thousands of small products, from threads of our own. The library's threads would
spin between them, which on a busy machine costs many times the work itself.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# Looking for the library takes milliseconds, as long as a small problem does.
_controller = cache(ThreadpoolController)
_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting belongs to the process, so the last of overlapping users puts it back."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
