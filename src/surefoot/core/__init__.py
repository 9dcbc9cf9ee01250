"""Errors, results, descriptions and helpers that every other package uses."""
