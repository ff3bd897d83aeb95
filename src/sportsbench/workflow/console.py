"""What Snakemake prints, and what its log says of each job."""

import io
import logging
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

SNAKEMAKE_LOGGER = logging.getLogger("snakemake.logging")
JOB_EVENTS = {"job_info", "job_started", "job_finished", "job_error", "progress"}
ROUTINE_MESSAGES = ("Select jobs to execute", "Execute ", "RuleException", "--keep-incomplete")


class _DiscardingFile(io.FileIO):
    """Discards writes once the reader of its pipe has gone."""

    def write(self, data: Any) -> int:
        """Write, or pretend to."""
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def ignore_closed_pipes() -> None:
    """Keep working after `| head` exits. Snakemake hangs if it cannot print a job's failure."""
    for name in ("stdout", "stderr"):
        original = getattr(sys, name)
        if original is None or original is not getattr(sys, f"__{name}__"):
            continue  # closed, or redirected by the calling program
        original.flush()
        file = io.BufferedWriter(_DiscardingFile(original.fileno(), "w", closefd=False))
        stream = io.TextIOWrapper(file, original.encoding, original.errors, line_buffering=True)
        setattr(sys, name, stream)
        for handler in SNAKEMAKE_LOGGER.handlers:
            if isinstance(handler, logging.StreamHandler) and handler.stream is original:
                handler.setStream(stream)


def hide_job_details() -> None:
    """Keep Snakemake's lines about each job off the terminal. Its own log file still has them."""
    for handler in SNAKEMAKE_LOGGER.handlers:
        if getattr(handler, "stream", None) in (sys.stdout, sys.stderr):
            handler.addFilter(_is_worth_showing)


def _is_worth_showing(record: logging.LogRecord) -> bool:
    is_job_event = str(getattr(record, "event", "")) in JOB_EVENTS
    return not is_job_event and not record.getMessage().startswith(ROUTINE_MESSAGES)


class JobMonitor(logging.Handler):
    """Follows Snakemake's log for jobs that end, and notices Ctrl-C.

    Attributes:
        interrupted: Whether the user pressed Ctrl-C.
        failures: What the executor said of each job whose last attempt failed, by its log path.
    """

    def __init__(self, on_success: Callable[[Path], None]) -> None:
        super().__init__()
        self.on_success = on_success
        self.interrupted = False
        self.failures: dict[Path, str] = {}
        self._log_paths: dict[int, Path] = {}

    def install(self) -> None:
        """Begin to listen."""
        SNAKEMAKE_LOGGER.addHandler(self)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._handle_interrupt)

    def emit(self, record: logging.LogRecord) -> None:
        """Take note of one of Snakemake's records."""
        fields = vars(record)
        event = str(fields.get("event"))
        log_paths = fields.get("log")
        if event == "job_info" and log_paths:
            self._log_paths[fields["jobid"]] = Path(log_paths[0])
        elif event == "job_finished" and (path := self._log_paths.get(fields["job_id"])):
            self.failures.pop(path, None)
            self.on_success(path)
        elif event == "job_error" and log_paths:
            message = fields.get("rule_msg") or ""
            for suffix in ("sbatch call:", "For further error details"):
                message = message.partition(suffix)[0]
            self.failures[Path(log_paths[0])] = " ".join(message.split())

    def _handle_interrupt(self, *_: object) -> None:
        self.interrupted = True
        raise KeyboardInterrupt
