"""The labels of a variable's entries."""
