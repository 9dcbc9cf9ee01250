"""The signatures that other processes compile ahead are those that a default run calls."""

import surefoot as sf
from surefoot.preference.precompiled import BATCHES
from surefoot.study.files.examples import copy_example


def test_a_default_run_calls_each_kernel_as_listed(tmp_path):
    sf.run(copy_example("cars", tmp_path)).describe()
    for batch in BATCHES:
        for kernel, signature in batch.items():
            assert signature in kernel.signatures, kernel.__name__
