"""Keep a change only if it is still correct and better beyond noise."""

import sys

__version__ = "0.1.0"

if sys.platform == "win32":
    sys.exit("auto-improve does not run on native Windows; run it inside WSL2 (`wsl --install`)")
