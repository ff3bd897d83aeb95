"""Data sets of placeholder files, for tests of listing, which decodes nothing."""

from pathlib import Path
from tempfile import TemporaryDirectory

from sportsbench.config.reading import Reading
from sportsbench.data.sources import list_dataset


def write_files(root, files):
    """Write each of `files` with its own name as content, or each item of a mapping."""
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(files[file] if isinstance(files, dict) else file)
    return root


def get_listing(path, **settings):
    with TemporaryDirectory() as directory:
        return list_dataset(path, Path(directory, "hashes.json"), Reading(**settings))


def list_samples(path, **settings):
    """Map each labelled id to its label and split."""
    entries = get_listing(path, **settings).entries
    return {entry.id: (entry.label, entry.split) for entry in entries if not entry.reason}
