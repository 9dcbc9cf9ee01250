"""Each model says what its parameters are, and how a claim becomes rows over them."""
