"""Reasons for a conclusion, in the statements and the figures of the table."""
