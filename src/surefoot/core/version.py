"""The version of the package, and of its study files and JSON results."""

__version__ = "0.1.0"
FORMAT = 1
