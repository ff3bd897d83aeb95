"""Digest the files that define a user's network, without importing them."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from sportsbench.artifacts.layout import StudyLayout
from sportsbench.config.catalog import get_builder_path, get_directory_name, get_local_directory
from sportsbench.utils.errors import UserError, require_path
from sportsbench.utils.hashing import compute_digest, hash_file, hash_files

LIBRARY_DIRECTORIES = {"site-packages", "dist-packages"}


def hash_network_files(network: str, layout: StudyLayout) -> str:
    """Digest a `local-dir:` model's files, or a `module:callable`'s code; "" for any other."""
    if directory := get_local_directory(network):
        files = require_path("model directory", directory).iterdir()
        names = sorted(file.name for file in files if not file.name.startswith("."))
        hash_cache = layout.get_hash_cache(f"models/{get_directory_name(network)}")
        return compute_digest(hash_files(directory, names, hash_cache))
    module = get_user_module(network)
    if module and not find_module(module):
        raise UserError(f"unknown model '{network}': no module '{module}' can be imported")
    return _hash_local_imports(module) if module else ""


def get_user_module(network: str) -> str:
    """The module of a `module:callable` that is not sportsbench's, or else ""."""
    module = (get_builder_path(network) or "").partition(":")[0]
    return "" if module.partition(".")[0] == "sportsbench" else module


def find_module(name: str) -> ModuleSpec | None:
    """Locate a module. Unlike `find_spec`, this does not run its parent packages."""
    parent, _, _ = name.rpartition(".")
    if not parent:
        if not name.isidentifier() or name == "__main__":
            return None
        # `find_spec` also knows editable installations, but prefers a module imported earlier.
        return PathFinder.find_spec(name) or find_spec(name)
    package = find_module(parent)
    locations = package.submodule_search_locations if package else None
    # By its last part alone, because a namespace package would look up its imported parent.
    return PathFinder.find_spec(name.rpartition(".")[2], list(locations)) if locations else None


def parse_without_docstrings(path: Path) -> ast.Module:
    """The syntax tree of a file, to which comments, docstrings and layout make no difference."""
    try:
        tree = ast.parse(path.read_bytes(), path)
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from None
    for node in ast.walk(tree):
        is_documentable = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if is_documentable and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return tree


def _hash_local_imports(root_module: str) -> str:
    """Digest a module and all that it imports, other than installed libraries."""
    digests: dict[str, str] = {}
    own_package = root_module.partition(".")[0]
    pending = list(_list_with_parents(root_module))
    visited = set()
    while pending:
        if (name := pending.pop()) in visited:
            continue
        visited.add(name)
        package = name.partition(".")[0]
        if package == "sportsbench" or (package != own_package and _is_library(package)):
            continue
        spec = find_module(name)
        if not (spec and spec.has_location and spec.origin):
            continue
        if (path := Path(spec.origin)).suffix != ".py":
            digests[name] = hash_file(path)
            continue
        tree = parse_without_docstrings(path)
        digests[name] = compute_digest(_serialize_tree(tree))
        is_package = spec.submodule_search_locations is not None
        pending += _list_imports(tree, name if is_package else name.rpartition(".")[0])
    return compute_digest(digests)


def _is_library(package: str) -> bool:
    spec = None if package in sys.builtin_module_names else find_module(package)
    locations = [spec.origin] if spec and spec.origin else spec and spec.submodule_search_locations
    return all(
        LIBRARY_DIRECTORIES & set(path.parts) or path.is_relative_to(sysconfig.get_path("stdlib"))
        for path in map(Path, locations or ())
    )


def _list_imports(tree: ast.Module, package: str) -> Iterator[str]:
    """The names that may be modules imported by `tree`, which lies in `package`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _list_with_parents(alias.name)
        elif isinstance(node, ast.ImportFrom) and node.level <= len([*_list_with_parents(package)]):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from _list_with_parents(module)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _list_with_parents(name: str) -> Iterator[str]:
    while name:
        yield name
        name = name.rpartition(".")[0]


def _serialize_tree(node: Any) -> Any:
    """Like `ast.dump`, less the empty fields, which newer Python versions keep adding."""
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.AST):
        fields = {name: _serialize_tree(value) for name, value in ast.iter_fields(node) if value}
        return type(node).__name__, fields
    return list(map(_serialize_tree, node)) if isinstance(node, list) else node
