"""The cheapest decision at a stated risk: design on some scenarios, and test on the others."""
