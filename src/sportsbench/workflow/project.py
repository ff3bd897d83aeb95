"""A project: a directory in which plain `snakemake` and `dvc repro` work."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from ruamel.yaml import YAML

from sportsbench.artifacts.publication import Ledger, Publication
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import atomic_write, copy_file, list_files
from sportsbench.utils.hashing import hash_file

PACKAGE = Path(__file__).parents[1]
# A wheel carries the template inside the package; a checkout is the template.
TEMPLATE = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
WORKFLOW_PATHS = ("Snakefile", "dvc.yaml", "workflow", "profiles/default")
# Users edit these, so they are only ever added.
STARTER_PATHS = (".dvcignore", ".gitignore", "profiles/slurm")
EXAMPLE_PATHS = ("config.yaml", "studies")


def initialize_project(directory: Path, upgrade: bool = False) -> None:
    """Copy the template into `directory`, and put it under git and DVC.

    With `upgrade`, replace the workflow of an existing project; edited files move to `preserved/`.
    """
    paths = (*WORKFLOW_PATHS, *STARTER_PATHS, *EXAMPLE_PATHS)
    if not upgrade and (taken := [name for name in paths if (directory / name).exists()]):
        raise UserError(
            f"{directory} already holds {', '.join(taken)}; nothing was changed. "
            "To replace a project's workflow, add --upgrade"
        )
    Publication(directory, "workflow").publish(_list_template(WORKFLOW_PATHS), key="workflow")
    _copy_missing(directory, (*STARTER_PATHS, *EXAMPLE_PATHS))
    subprocess.run(["git", "init", "--quiet"], cwd=directory, check=True)
    if not (directory / ".dvc").exists():
        dvc = [sys.executable, "-m", "dvc", "-q"]
        environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
        for command in (["init"], ["config", "core.analytics", "false"]):
            subprocess.run([*dvc, *command], cwd=directory, env=environment, check=True)


@contextmanager
def enter_project(directory: Path) -> Iterator[None]:
    """Work in `directory`, and restore the working directory and the module path afterwards."""
    module_path = list(sys.path)
    try:
        with chdir(directory):
            yield
    finally:
        sys.path[:] = module_path


def update_project(directory: Path, study_names: list[str], python_path: list[str]) -> None:
    """Make `directory` a project that runs `study_names`. Files that a user edited stay."""
    publication = Publication(directory, "workflow")
    known = publication.read_ledger().checksums
    updated = dict(known)
    for name, source in _list_template(WORKFLOW_PATHS).items():
        present = hash_file(directory / name)
        expected = hash_file(source)
        if present != expected and present in ("", *known.get(name, ())):
            copy_file(source, directory / name)
            updated[name] = [expected]
    if updated != known:
        publication.write_ledger(Ledger("workflow", updated, {}))
    _copy_missing(directory, STARTER_PATHS)
    _add_to_config(directory / "config.yaml", {"studies": study_names, "python_path": python_path})


def _add_to_config(path: Path, additions: dict[str, list[str]]) -> None:
    yaml = YAML()
    config = yaml.load(path) if path.exists() else {"studies": [], "profile": "default", "set": {}}
    if not isinstance(config, dict) or "studies" not in config:  # another tool's file
        return
    missing = {
        key: [value for value in values if value not in map(str, config.get(key, ()))]
        for key, values in additions.items()
    }
    if any(missing.values()):
        config |= {
            key: [*config.get(key, ()), *values] for key, values in missing.items() if values
        }
        with atomic_write(path) as temporary:
            yaml.dump(config, temporary)


def _copy_missing(directory: Path, paths: tuple[str, ...]) -> None:
    for name, source in _list_template(paths).items():
        if not (directory / name).exists():
            copy_file(source, directory / name)


def _list_template(paths: tuple[str, ...]) -> dict[str, Path]:
    names = [
        str(Path(path, name)) for path in paths for name in list_files(TEMPLATE / path) or [""]
    ]
    return {name: TEMPLATE / name for name in names if "__pycache__" not in name}
