"""The tolerances of scenario programs. Those of the solvers themselves are in `solvers`."""

import numpy as np

EPSILON = float(np.finfo(float).eps)

# What counts as a violation. A row's `unit` is how much it varies between scenarios, and its
# `terms` are the size of what is summed in it.
ROUNDING = 8 * EPSILON  # Of the terms: no evaluation is surer.
SUM_ROUNDING = 4 * ROUNDING  # Of the terms: all that a row without any spread may miss by.
TIE = 1e-12  # Of the terms: values closer than this are equal.
LINEAR_ACCURACY, CURVED_ACCURACY = 1e-11, 1e-7  # Of the unit.
NOISE_SHARE = 1e-8  # Of the unit: the most that rounding may excuse beyond ROUNDING.
LINEAR_CERTAIN, CURVED_CERTAIN = 1e-9, 1e-7  # For certain constraints.
LINEAR_RECOURSE, CURVED_RECOURSE = 1e-8, 1e-6  # For a scenario with its recourse variables.
MOST_SLIP = 1e3  # In tolerances: the most of a solver's error that a search overlooks.
SCREEN_SHARE = 1e-7  # Of a row's swing: with less room, its slopes do not clear a scenario.
PROBE = 2.0**-44  # A relative nudge that stands clear of rounding, and meets no kink.

# What counts as optimal.
GAP = 1e-6  # Of the change in the objective that moving each binding row by its unit would make.
GAP_FLOOR = 1e-9  # Of the terms of the cost and of the certain constraints.
MOST_GAP = 1e-5  # The most that this floor may be, measured as GAP is.
LINEAR_STATIONARITY, CURVED_STATIONARITY = 1e-7, 1e-4  # Of the forces along a direction.
ROUNDING_TURN, MOST_TURN = 300, 3e-3  # What rounding adds to that: a factor, and its limit.
EXACT_FIT = 1e-7  # A row whose variation shrank to this share of its data's is fitted exactly.
RESOLUTION = 1e3  # A row's variation must be this many times its rounding.

# Whitening. These are the distances of a normalised column from the span of the others.
LINEAR_NEARLY_DEPENDENT, CURVED_NEARLY_DEPENDENT, DEPENDENT = 2e-3, 2e-2, 1e-13

# Scaling, in the solver's units.
FAR_OFFSET = 2.0**16  # A limit this many of its spreads, or of its row's entries, from 0.
SHIFT_RIDGE = 1e-10  # Makes the shift that takes such offsets out unique.
FAR_STEPS = 2.0**10  # A solution this far from the origin gets units of its own.
LINEAR_COARSE, CURVED_COARSE = 2.0**-14, 2.0**-8  # So does one whose rows vary by less.
CUTS_COARSE = 2.0**-20  # The same for a wide program's usual row, beside the sum of its entries.
ZOOM = 2.0**-10  # Finer units, where the solver was not exact enough and no spread shows why.
BACKOFF = 2e-10  # The first step inside the cones, where a solver's error breaks a constraint.
COLLAPSE = 1e-4  # A point this near to one at which all scenarios tie is taken for that one.

# Unboundedness, in the solver's units: the boxes that are tried, and how far a ray is followed.
RADII, BEYOND = (16.0, 4096.0, 2.0**23), 2.0**43
RAY_NEGLIGIBLE = 1e-9
CLEAR_GAIN = 1e-4  # The share by which a gain must exceed its penalty.

# The share of their size by which variables may fall outside an atom's domain before the tape
# calls it infinite. The gate then measures that miss like any other.
DOMAIN_EDGE = 1e-8
LINEARITY = 1e-10  # An atom that adds up to this share of its terms is linear.
DEFINITE = 1e-9  # A matrix of data may have eigenvalues of the wrong sign up to this share.
NO_LIMIT = 1e200  # Stands for an infinite limit.
TINY = 1e-300  # Keeps a divisor from being 0.
RUNNING = 1e-3  # A variable with this share of the longest step is named as unbounded.
NEGLIGIBLE_DUAL = 1e-9  # Of the largest: an interior-point solver leaves no exact zeros.
UNIT_SLOPE = 1e-6  # How exactly a threshold must enter each loss to make a shortfall.

# Equilibration: the weight of each kind of number in the fit of the sizes.
FIRM = 1e4  # An entry that is never taken for negligible.
VARYING_LIMIT, COST_ENTRY, FIXED_LIMIT = 0.05, 0.01, 2e-3
LOOSE_LIMIT = 1e-5  # One that may stand in for infinity.
BINDING_LIMIT = 1e-6  # A limit is met where the slack is below this share of the row's terms.
LARGEST_ENTRY = 1e100  # Beyond this, a number says nothing of units.
PINNED, UNPINNED, RIDGE = 1e9, 1e-16, 1e-14  # They make the fit's normal equations regular.
BIG_M = 2.0**30  # The largest entry that an integer column keeps beside continuous ones.

# The restricted problem's objective, in the solver's units.
STEEPEST_PENALTY = 1e4  # Higher penalties are tried only if this one is paid.
HIGHEST_PENALTY, HIGHEST_COST = 1e6, 1e4
LINEAR_PAYING, CURVED_PAYING = 1e-11, 1e-8  # A larger slack variable is a violation.
FULL_PENALTY = 1e-4  # A multiplier this near to the penalty uses it up.

# The second stage, in the solver's units.
HOPELESS = 1e6  # Relative margins from here up mean that certain constraints cannot be met.
LARGE_LIMIT = 1e3  # Past this, a limit's rounding adds to the error.
STRAIN_SPARE = 1e-6  # The share by which a problem is loosened more than it must be.

# Kinks and Hessians by differences. Steps are shares of each variable's size.
DIFFERENCE_STEP = 1e-6
OFFSET_LENGTH = 1e-4  # The share of a variable's value that is added to its size for such steps.
LINEAR_HAIR, CURVED_HAIR = 1e-8, 1e-5  # A subgradient that changes within such a step ...
KINK_JUMP = 1e-3  # ... by this share is at a kink.
SMOOTH_CHANGE, AVERAGED_CHANGE = 1e-2, 1e3  # Larger changes stay out of an estimated Hessian.
FLAT_COLUMN, FLAT_DIRECTION = 1e-7, 1e-5  # Less curvature than these shares is none.
LEAST_DAMPING = 1e-6
EXACT_TANGENT = 1e-4  # In tolerances: an aggregated scenario with a smaller gap has no curvature.

# Guessing an active set: rows this near, in sizes, are tried as binding.
LINEAR_NEAR, CURVED_NEAR = 1e-10, 1e-7
TIE_NUDGE = 1e-3  # The weight on the norm that carries a guess to the end of a tie.

# The proof from the KKT conditions.
KKT_ROUNDING = 1e-15  # Of the terms in each condition.
KKT_SAFETY = 100  # How many times its error bound each condition must hold by.
KKT_STALL = 1e3  # Newton's method may stall this many roundings from the solution.
KKT_LEAST_LENGTH = 1e-3  # In sizes: a smaller entry still has this much rounding.
KKT_ROOM = 1e-10  # In sizes: the room that a certain constraint needs to count as slack.
KKT_HAIR = 1e-9  # In sizes: the step that looks for a kink.
JACOBIAN_ERROR, HESSIAN_ERROR = 1e-9, 1e-6
HESSIAN_MISMATCH = 0.05  # The most by which differences to the two sides may disagree.
IDLE_MULTIPLIER, WRONG_MULTIPLIER = 1e-6, 1e-2  # Of the penalty.
NORM_FALL = 1e-6  # The share by which the norm must fall for a row to hold the tie-break.

# The search for a support set. Distances are in tolerances, and steps in sizes.
NEAR = 30  # This close to the boundary, a scenario may be on it.
SLACK = 1e4  # And this far from it, it is not.
LINEAR_SAME, CURVED_SAME = 1e-7, 3e-3  # Decisions this close may be one.
SAME_ROUNDING = 1e-14  # Of the decision's own value, on top of that.
LINEAR_NUDGE, CURVED_NUDGE = 1e-6, 1e-4
LOOSENED = 1e-6  # In a row's spread: room that parts scenarios which all tie on the boundary.
PILED_UP = 1e-7  # Scenarios whose responses are this near to dependent act alike.
LOADED = 1e3  # Further from the boundary, a scenario's multiplier is noise.

# Designs for a stated risk.
DESIGN_GAP, LEAST_SECONDS = 1e-3, 0.05  # Where an integer search stops; its shortest time.
LIMIT_ERRORS = 2.0  # Standard errors to spare in a limit on a mean: about 95%, as tails are skewed.
DUST = 1e-8  # In sizes: an entry this near a bound is on it.
SLACK_USED = 1e-6  # In a row's spread: a design gives up a scenario with a larger violation.
ALLOCATION_NOISE = 4e-3  # In deviations: a smaller gain may be the sampling's error.
LEAST_LEVEL = 1e-3  # In deviations: a row that kept less would not be convex.
DEVIATION_RANK = 1e-9  # A smaller share of a row's variation is rounding.

# Equilibria.
OPERATOR_STEP, LEAST_OPERATOR_STEP = 1e-6, 1e-14  # For the Jacobian by differences.
OPERATOR_ERROR = 1e-7  # The share of the Jacobian that those may get wrong.
LEAST_MONOTONE = 1e-4  # The least ratio of its symmetric part to the whole.
AGAINST_MONOTONE = 1e-9  # A larger share of the wrong sign refutes monotonicity.
SPLITTING = 1e-10  # Where the splitting method stops.
SETTLED, GOOD_ENOUGH = 1e-8, 1e-6  # Newton's aim, and where the projections' accuracy ends it.

# Black boxes. A solver that gets a curved cost right to 1e-8 places the optimum to about 1e-4.
SAME_DECISION, LEAST_VARIATION, SAME_NUMBER = 2e-3, 0.01, 1e-11
SAME_VIOLATION, SAME_ALONE = 1e-6, 1e-9  # On a second fit; for a row tested alone.

# The test of independence.
FALSE_ALARMS = 1e-3  # For independent rows, over all columns and tests together.
CONSTANT_COLUMN = 1e-9
