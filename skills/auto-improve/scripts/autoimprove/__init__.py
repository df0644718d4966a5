"""Keep a change only if it is still correct and better beyond noise."""

__version__ = "0.1.0"
