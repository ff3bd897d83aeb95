"""What a study will train and why, and how an invocation ended."""

from collections.abc import Iterator
from pathlib import Path

from sportsbench.artifacts.records import read_record
from sportsbench.utils.errors import ERROR_PREFIX, UserError
from sportsbench.workflow.legacy import needs_migration
from sportsbench.workflow.plan import Plan
from sportsbench.workflow.stages import Stage

KILLED = "it was killed, or ran out of memory, time or disk"
FINISHED = "finished"
TO_TRAIN = "to train"
TO_ADOPT = "to adopt"


def get_run_state(run: Stage) -> tuple[str, str]:
    """One of `FINISHED`, `TO_TRAIN` and `TO_ADOPT`, and the reason for the latter two."""
    if run.is_finished:
        return FINISHED, ""
    checkpoints = "checkpoints/{model}/seed-{seed}-*.safetensors".format(**run.wildcards)
    if any(run.layout.cache.glob(checkpoints)):
        return TO_TRAIN, "an interrupted run"
    try:
        record = read_record(run.published_directory)
    except UserError:
        return TO_TRAIN, "no finished run"
    if changes := _list_changed_settings(run, record):
        return TO_TRAIN, "; ".join(changes)
    if needs_migration(run.layout) or "checksums" not in record:
        return TO_ADOPT, "from an earlier release (trained only if its samples or code differ)"
    if record["code"] != run.params["code"]:
        return TO_TRAIN, "the network's or the trainer's code changed"
    return (
        TO_TRAIN,
        "its data, split, search or source runs changed (kept if its samples are the same)",
    )


def _list_changed_settings(run: Stage, record: dict) -> list[str]:
    before = {"architecture": record["architecture"], **record["settings"]}
    after = {
        "architecture": run.params["architecture"],
        **run.params["settings"].model_dump(mode="json"),
    }
    searches = (stage.params["search"] for stage in run.inputs if stage.rule == "search")
    searched = {name.partition(".")[0] for search in searches for name in search.space}
    changed = (name for name in after if name not in searched and before[name] != after[name])
    return [f"{name} was {before[name]}, is {after[name]}" for name in changed]


def describe_pending_runs(plan: Plan) -> Iterator[str]:
    """One line for each model and reason."""
    seeds: dict[tuple[str, str, str], list[str]] = {}
    for (model, seed), run in plan.runs.items():
        seeds.setdefault((model, *get_run_state(run)), []).append(str(seed))
    for (model, state, reason), listed in seeds.items():
        if state != FINISHED:
            yield f"{plan.name}: {state} {model}, seed {', '.join(listed)}: {reason}"


def describe_failure(name: str, study: str, log_path: Path, executor_message: str) -> str:
    """A failed job's cause, from its log or else from the executor, and the log's path."""
    text = log_path.read_text(errors="replace") if log_path.exists() else ""
    _, found, cause = text.rpartition(ERROR_PREFIX)
    cause = cause.strip() if found else executor_message or KILLED
    return f"{ERROR_PREFIX}{name} of {study} failed: {cause}\n  log: {log_path.resolve()}"
