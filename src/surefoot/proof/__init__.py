"""Decides systems of strict and weak linear inequalities, with no epsilon."""
