"""The tolerances of the solvers, for programs whose numbers are near 1."""

# What each solver aims at; and what Clarabel may settle for where it stalls.
SIMPLEX_AIM = 1e-10
CONE_AIM, CONE_ACCEPT = 1e-11, 1e-6
ROUGH_AIM, ROUGH_ACCEPT = 1e-6, 1e-3  # For a starting point.

# The KKT residual past which an answer is thrown away. It leaves room above the solver's own test.
LINEAR_CHECK, CONE_CHECK = 1e-7, 1e-5

# Entries and multipliers below these are what a solver leaves on a zero.
LINEAR_NEGLIGIBLE, CONE_NEGLIGIBLE = 1e-9, 1e-7
CONE_BINDING = 1e-6  # A cone with a larger multiplier binds.
BARRIER_MARGIN = 2  # And it must be this many times what the barrier alone would give it.

# Constraints that miss each other by less count as meeting.
LINEAR_TOUCHING, CONE_TOUCHING = 1e-10, 1e-7
FARKAS_REACH = 100  # A proof of infeasibility must rule out at least this many units around 0.

CLEARLY = 1e-6  # Objectives that differ by this share differ by more than any solver's error.
INTEGRAL = 1e-9  # A number this near a whole one is whole.
SUM_ROUNDING = 1e-13  # The share of its terms by which a long sum may be off.

# A cone is suspected of an infimum that is not attained if it is firmly binding and off its apex,
# and the multiplier of a row that loosens it has fallen to this share of its largest.
FIRMLY_BINDING, OFF_APEX, VANISHED = 1e-5, 1e-3, 1e-4
FAR_OUT = 100  # A cone with a larger slack may be following an asymptote.

# The adapters' defaults, and what HiGHS drops from a matrix.
DEFAULT_AIM, SMALLEST_ENTRY = 1e-9, 1e-12
LESS_REGULARISED, MORE_REGULARISED, LOOSEST = 1e-10, 1e-7, 1e4  # For Clarabel's later attempts.
TINY = 1e-300  # Keeps a divisor from being 0.

# Batches of separate programs.
LEAST_PIVOT = 1e-9
NO_BOUND = 1e20  # As in HiGHS.
DUST = 2.0**-48  # Of the terms behind a value: nearer to its bound than this, it is on it.
SHIFT = 1e-7  # Sets tied costs apart, so that dual steps do not cycle.
LINEAR_SPARE, CURVED_SPARE = 1e-10, 1e-8  # Room in a limit that another solve has just reached.

# The least-norm tie-break.
TIER = 1e-4  # Terms lighter than this share of the heaviest get a solve of their own.
COST_SLACK = 1e-9  # What a capped cone may give away.
WEDGED = 1e3  # A larger multiplier on the optimal face comes from rays that cross by error.
LINEAR_STILL, CURVED_STILL, CAPPED_STILL = 1e-11, 1e-6, 1e-3  # A shorter step is no step.
LINEAR_SLIP, CURVED_SLIP = 2e-11, 1e-6  # The most by which a step may leave the face.
GIVE, RIGID = 1e-11, 1e-6  # A face is one point if a spring this soft lets it move less than that.

# Multipliers that prove a row to be needed.
LINEAR_TIGHT, CURVED_TIGHT = 1e-8, 1e-6  # The slack of a row that may bind.
SMOOTH_PART = 1e-4  # The least slack of a cone on the smooth part of its boundary.
LINEAR_RANK, CURVED_RANK = 1e-7, 1e-3  # Smaller singular values show dependence.
LINEAR_NEEDED, CURVED_NEEDED = 1e-7, 1e-4  # The least such multiplier.
LINEAR_SPAN, CURVED_SPAN = 1e-12, 1e-8

# Polishing a quadratic program.
KKT_DAMPING = 1e-9  # Keeps the KKT system solvable where rows repeat or columns are free.
PIVOT = 0.01

# The interior-point method that guesses an active set.
HARD = 1e7  # A weight this many times the usual multiplier is as good as infinite.
GUESS_RESIDUAL, GUESS_GAP, GUESS_LEAST_GAP, GUESS_DIVERGED = 1e-6, 1e-5, 1e-14, 1e12
GUESS_CLEAR = 1e3  # The ratio of slack to multiplier, either way, that settles a row.

# The projection that guesses one. Without rows it would go this far; and its pull is at least that
# share of the curvature.
PROJECTION_REACH, PROJECTION_PULL = 1e4, 1e-7
PROJECTION_EMPTY = 1e-7  # A smaller residual shows rows that have no common point.
