"""Copy the results of releases up to 0.3.0 into artifacts, so that none is lost or trained again.

Every published output becomes an artifact. It also gets the content key that its stage computes
today if 0.3.0's own fingerprints show what it was made from; the stage then reuses it.
"""

import ast
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sportsbench.artifacts.immutable import Artifact
from sportsbench.artifacts.layout import RECORD_FILE
from sportsbench.artifacts.publication import Ledger
from sportsbench.artifacts.records import FORMAT_VERSION, read_record
from sportsbench.artifacts.tables import read_frame, require_split_samples
from sportsbench.artifacts.weights import list_weight_files
from sportsbench.config.sections import FEATURE_SETS
from sportsbench.config.settings import Training
from sportsbench.data.split_samples import DataSplits
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import read_json, write_json
from sportsbench.utils.hashing import compute_digest, hash_file
from sportsbench.utils.progress import log
from sportsbench.workflow import keys
from sportsbench.workflow.legacy import MARKER_DIRECTORY, get_migration_record
from sportsbench.workflow.plan import Plan
from sportsbench.workflow.publishing import archive_published_files
from sportsbench.workflow.stages import KINDS, VERSIONS, Stage
from sportsbench.workflow.user_code import (
    find_module,
    get_user_module,
    hash_network_files,
    parse_without_docstrings,
)

LEGACY_KEY = "0" * 16
# The stage versions whose outputs equal those of 0.3.0.
LEGACY_VERSIONS = dict.fromkeys(KINDS, 1)
# Version 2 of `heart_rate` changed only the reader, whose output `prepare_heart_rate` compares.
REUSABLE_VERSIONS = LEGACY_VERSIONS | {"heart_rate": 2}
# 0.3.0's digests of its own source. Two depend on the Python version that computed them.
TRAINING_CODE = ("f0e3ea2800e503f8", "1bc09c709aea6311")
HEART_RATE_CODE = ("2172943336a8fb58", "c48b3fdc082c8ef8")
NETWORK_CODE = "f0e639d57d020fb4"
SEARCH_CODE = "70aaecba8c4f5c4a"
CEC_CODE = "71b95c716dbd758f"
SYNTHETIC_WEARABLES_CODE = "729b734031f24c75"
RUN_IDENTITY = ("seed", "architecture", "settings", "code", "data_digest", "sources")
MIN_HEART_RATE_WINDOWS = 40  # with fewer training windows, 0.3.0's trees predicted the mean
UNIDENTIFIED = Artifact("", "")


def migrate_results(plan: Plan) -> None:
    """Archive the published outputs of `plan`'s study. It can be repeated after a crash."""
    markers = plan.layout.results / MARKER_DIRECTORY
    markers.mkdir(exist_ok=True)
    migration = _Migration(plan)
    for stage in _find_published_stages(plan):
        names = _list_published_files(stage)
        archive_published_files(stage, names, migration.identify(stage))
        prefix = stage.published_directory.relative_to(plan.layout.results)
        checksums = {str(prefix / n): [hash_file(stage.published_directory / n)] for n in names}
        stage.publication.write_ledger(Ledger(LEGACY_KEY, checksums, {}))
    write_json(get_migration_record(plan.layout), {"format_version": FORMAT_VERSION})
    shutil.rmtree(markers)
    log.info(
        "%s: copied the results of an earlier release into %s", plan.name, plan.layout.artifacts
    )


def hash_legacy_heart_rate(stage: Stage) -> str:
    """The content key of a result that 0.3.0 computed from `stage`'s files and settings."""
    return compute_digest(LEGACY_KEY, stage.key)


def _find_published_stages(plan: Plan) -> Iterator[Stage]:
    """Every output on disk, including those of models and seeds that the study has dropped."""
    results = plan.layout.results
    found: dict[str, list[dict[str, Any]]] = {
        "split": [
            {"seed": p.stem.removeprefix("seed-")} for p in results.glob("splits/seed-*.csv")
        ],
        "cec": [{"method": path.stem} for path in results.glob("cec/*.csv")],
    }
    for rule, directory in (("train", "runs"), ("search", "searches")):
        paths = results.glob(f"{directory}/*/seed-*")
        found[rule] = [
            {"model": p.parent.name, "seed": p.name.removeprefix("seed-")} for p in paths
        ]
    for rule in KINDS:
        for wildcards in found.get(rule, [{}]):
            stage = Stage(rule, plan.layout, wildcards, LEGACY_KEY)
            if not stage.is_cache and _list_published_files(stage):
                yield stage


def _list_published_files(stage: Stage) -> list[str]:
    optional = {"train": "label_leak.csv", "segment": "seed-*.json"}.get(stage.rule)
    paths = [
        *stage.published_files,
        *(stage.published_directory.glob(optional) if optional else ()),
    ]
    return [path.name for path in paths if path.is_file()]


class _Migration:
    """Works out what today's stages would call the outputs of 0.3.0."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.layout = plan.layout

    def identify(self, stage: Stage) -> Artifact:
        """The output's recipe and content key, which are empty if it must not be reused."""
        planned = self.plan.stages.get(stage.name)
        with suppress(UserError, OSError, LookupError, ValueError):  # a damaged or foreign output
            if stage.rule == "train":
                return self._identify_run(stage.published_directory)
            if stage.rule == "search" and planned:
                return self._identify_search(planned)
            if stage.rule == "cec" and planned and self._is_current(planned):
                return Artifact(planned.recipe, planned.key)
            if stage.rule == "heart_rate" and planned and self._is_current(planned):
                return Artifact(planned.recipe, hash_legacy_heart_rate(planned))
        return UNIDENTIFIED

    def _identify_run(self, directory: Path) -> Artifact:
        record = read_record(directory)
        split = read_frame(self.layout.get_split_path(record["seed"]))
        for name in ("predictions.csv", "validation.csv"):
            require_split_samples(read_frame(directory / name), split, directory / name)
        if read_frame(directory / "history.csv").empty or not list_weight_files(directory):
            return UNIDENTIFIED
        settings = Training(**record["settings"])
        recipe = self._hash_run_recipe(record, settings)
        content_key = keys.hash_content(
            recipe, record["data_digest"], self._get_source_keys(record)
        )
        return Artifact(recipe, content_key)

    def _hash_run_recipe(self, record: dict[str, Any], settings: Training) -> str:
        architecture = record["architecture"]
        if record["versions"]["sportsbench"] != "0.3.0" or not _has_same_user_code(record):
            raise LookupError(f"{architecture} was trained by other code")
        network_digest = hash_network_files(architecture, self.layout)
        code = keys.hash_training_code(settings, network_digest, LEGACY_VERSIONS)
        return keys.hash_run_recipe(architecture, settings, record["seed"], code)

    def _get_source_keys(self, record: dict[str, Any]) -> list[str]:
        """The content keys of the runs that `record` names by 0.3.0's digests."""
        by_digest = {}
        for path in self.layout.results.glob(f"runs/*/seed-{record['seed']}/run.json"):
            with suppress(UserError, KeyError):
                stored = read_json(path)
                by_digest[compute_digest([stored[key] for key in RUN_IDENTITY])] = path.parent
        return [self._identify_run(by_digest[digest]).content_key for digest in record["sources"]]

    def _identify_search(self, planned: Stage) -> Artifact:
        model = planned.wildcards["model"]
        seed = planned.wildcards["seed"]
        params = planned.params
        record = read_record(self.layout.get_run_directory(model, seed))
        splits = DataSplits(self.layout.manifest, self.layout.get_split_path(seed))
        samples_digest = splits.hash_samples(include_test=False)
        # A later setting leaves 0.3.0's digest intact only at its implicit value.
        names = {*read_json(self.layout.get_run_directory(model, seed) / RECORD_FILE)["settings"]}
        names |= params["settings"].without_preprocessing().get_key_values().keys()
        settings = params["settings"].model_dump(mode="json", include=names)
        run = {"architecture": params["architecture"], "settings": settings, "code": record["code"]}
        identity = samples_digest, seed, params["search"], (run, record["sources"]), SEARCH_CODE
        read_frame(planned.published_directory / "trials.csv")
        if read_json(planned.published_directory / "best.json")["key"] != compute_digest(*identity):
            return UNIDENTIFIED
        run_recipe = self._hash_run_recipe(record, params["settings"].without_preprocessing())
        recipe = keys.hash_search_recipe(params["search"], run_recipe, LEGACY_VERSIONS)
        return Artifact(
            recipe, keys.hash_content(recipe, samples_digest, self._get_source_keys(record))
        )

    def _is_current(self, planned: Stage) -> bool:
        """Whether 0.3.0 left the marker of this stage's data and settings, and a sound result."""
        if VERSIONS[planned.rule] != REUSABLE_VERSIONS[planned.rule]:
            return False
        list_causes = _list_cec_causes if planned.rule == "cec" else _list_heart_rate_causes
        markers = self.layout.results / MARKER_DIRECTORY / planned.name
        return any((markers / compute_digest(c, [])).exists() for c in list_causes(planned))


def _list_cec_causes(planned: Stage) -> list[tuple]:
    """What 0.3.0 may have hashed into the marker, or nothing if the file is incomplete."""
    cec = planned.params["cec"]
    errors = read_frame(planned.published_files[0])
    if (errors.evaluations == cec.evaluations).sum() != cec.runs * len(cec.functions):
        return []
    return [(cec.model_dump(exclude={"methods"}), CEC_CODE)]


def _list_heart_rate_causes(planned: Stage) -> list[tuple]:
    """What 0.3.0 may have hashed into the marker, or nothing if the result is unsound."""
    counts = [row["windows"] for row in read_record(planned.published_directory)["subjects"]]
    total = sum(counts)
    protocol_count = min(2, sum(map(bool, counts)))
    is_complete = (
        len(read_frame(planned.published_files[0])) == total * len(FEATURE_SETS) * protocol_count
    )
    if (
        not is_complete
        or min(total - max(counts) or total, total * 4 // 5) < MIN_HEART_RATE_WINDOWS
    ):
        return []
    data = planned.params["source"]
    settings = (planned.params["window_seconds"], planned.params["seed"])
    digest = data.digest
    if data.source.synthetic:
        digest = compute_digest(None, None, data.source.folder, SYNTHETIC_WEARABLES_CODE)
    return [(digest, settings, code) for code in HEART_RATE_CODE]


def _has_same_user_code(record: dict[str, Any]) -> bool:
    """Whether a `module:callable`'s file is the one that 0.3.0 hashed into the record."""
    if not (module := get_user_module(record["architecture"])):
        return True
    spec = find_module(module)
    if not (spec and spec.origin):
        return False
    network_code = compute_digest(
        NETWORK_CODE, ast.unparse(parse_without_docstrings(Path(spec.origin)))
    )
    return record["code"] in (compute_digest(code, network_code) for code in TRAINING_CODE)
