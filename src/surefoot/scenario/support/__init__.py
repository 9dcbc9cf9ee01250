"""The support set: proved by the KKT conditions, or found by search."""
