"""The command line. Heavy imports wait for the command that needs them, so help is instant."""

import os
import sys

from sportsbench.cli.commands import COMMANDS
from sportsbench.cli.parser import build_parser
from sportsbench.utils.errors import ERROR_PREFIX, INTERRUPTED, UserError
from sportsbench.utils.startup import raise_gc_threshold


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    options = vars(build_parser().parse_args(arguments))
    command = options.pop("command")
    raise_gc_threshold()
    try:
        sys.exit(COMMANDS[command](**options))
    except BrokenPipeError:  # the reader, such as `head`, has exited
        os._exit(1)
    except (UserError, OSError) as error:
        sys.exit(f"{ERROR_PREFIX}{error}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED if command == "run" else "interrupted")
