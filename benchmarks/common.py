"""Paths of the repository and the public datasets."""

import os
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parent.parent
DATA_DIRECTORY = Path(os.environ.get("HARKEN_DATA", REPOSITORY_ROOT.parent / "shared" / "data"))
