"""The kernels that other processes compile while a first run is busy with its own.

Each spare core takes a batch, which lists its kernels as a run needs them. The second one is of
less use, since it translates the simplex method again. A wrong signature only costs time.
"""

from numba import types
from numba.types import bool_, float64, int8, int16, int64, uint64

from surefoot.polytope import cone, kernels, tableau
from surefoot.preference import evaluation
from surefoot.preference.stochastic import counts
from surefoot.proof import forms, simplex

INTS, INTS_2D = int64[::1], int64[:, ::1]
FLOATS, FLOATS_2D, FLOATS_3D = float64[::1], float64[:, ::1], float64[:, :, ::1]
GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")

PACKED = types.NamedTuple([INTS, INTS, FLOATS_2D], forms.Packed)
TABLEAU = types.NamedTuple(
    [FLOATS_3D, FLOATS_3D, INTS, INTS, bool_[::1], INTS, INTS, PACKED, FLOATS_2D, FLOATS, float64],
    simplex.Tableau,
)
WITNESSES = types.NamedTuple([FLOATS_3D, FLOATS_2D, INTS], simplex.Witnesses)
PROBE = types.NamedTuple([TABLEAU, INTS, INTS, PACKED, float64, WITNESSES], simplex.Probe)

BATCHES = [
    {
        simplex.vertex: (TABLEAU, FLOATS_2D),
        tableau._improve: (FLOATS_2D, INTS, INTS, FLOATS, INTS),
        kernels.walk: (
            FLOATS_2D, INTS, INTS_2D, uint64[::1], FLOATS, FLOATS, FLOATS, FLOATS, FLOATS,
            INTS_2D, FLOATS, INTS_2D, int64, FLOATS_2D, FLOATS,
        ),
        cone._break_sticks: (FLOATS_2D, INTS, INTS, FLOATS, FLOATS_2D, GENERATOR),
        evaluation.values_at: (PACKED, FLOATS_2D),
        counts.pair_shares: (
            int16[:, :, :, ::1], int16[:, ::1], bool_[:, ::1], int64, int64, FLOATS_2D,
        ),
        simplex.evaluate: (PACKED, FLOATS_2D, FLOATS_2D, float64),
    },
    {simplex._signs: (PROBE, INTS, INTS, int8[:, ::1], int64, bool_)},
]  # fmt: skip
