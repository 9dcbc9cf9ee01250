"""cvxpy expressions as array steps, which evaluate many scenarios at once."""
