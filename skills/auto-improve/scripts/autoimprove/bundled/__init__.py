"""Examples and defaults that ship inside the package, so that every kind of copy has them."""

from pathlib import Path

FOLDER = Path(__file__).parent
