"""Families of decisions from safe to cheap, made from the design rows alone."""
