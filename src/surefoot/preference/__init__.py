"""Robust ordinal regression."""
