"""One fitted model on its own: the values, classes and reasons that it gives any rows."""
