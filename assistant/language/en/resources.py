"""The location of the English data files."""

from pathlib import Path

DATA_DIRECTORY = Path(__file__).with_name("data")
