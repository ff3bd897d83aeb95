"""The argument types that the commands share."""

from pathlib import Path

type StrPath = str | Path
