"""Three producers compete behind power lines whose free capacity is uncertain."""

import cvxpy as cp
import numpy as np

import surefoot as sf

output = cp.Variable(3, nonneg=True, name="output")
free_capacity = cp.Parameter(2, name="free_capacity")
line_shares = np.array([[0.7, 0.4, 0.1], [0.3, 0.6, 0.9]])

# Each sells at 100 less its own output and a share of its rivals'. The shares are not symmetric,
# so no single cost function has this equilibrium as its optimum.
rivalry = np.array([[0.0, 0.9, 0.5], [0.3, 0.0, 0.8], [0.6, 0.2, 0.0]])
unit_cost = np.array([20.0, 25.0, 30.0])
marginal_loss = unit_cost - 100 + 2 * output + rivalry @ output

market = sf.VariationalInequality(
    marginal_loss, output, uncertain=[line_shares @ output <= free_capacity]
)

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    equilibrium = market.solve({free_capacity: rng.normal([30, 38], [2, 3], (2000, 2))})
    print(equilibrium)
    print(equilibrium.validate({free_capacity: rng.normal([30, 38], [2, 3], (50_000, 2))}))
