"""`sportsbench inspect`: clean, split and audit data in this process, and train nothing."""

from sportsbench.utils.errors import UserError, require_path
from sportsbench.workflow.inspection.dataset import inspect_dataset
from sportsbench.workflow.inspection.media_file import inspect_file, is_media_file
from sportsbench.workflow.inspection.output import Inspection
from sportsbench.workflow.launch import Launch, RunOptions

__all__ = ["Inspection", "inspect_data"]

NO_MEDIA_MESSAGE = (
    "`inspect` reads images and clips. For wearable recordings use `sportsbench run DATA --task "
    "heart-rate`, whose report lists the subjects, the features used and each excluded column"
)


def inspect_data(options: RunOptions) -> Inspection:
    """Inspect what `sportsbench run` would read with `options`, or one image or video file."""
    if options.task == "heart-rate":
        raise UserError(NO_MEDIA_MESSAGE)
    path = require_path("data path", options.data.expanduser())
    if is_media_file(path):
        return inspect_file(path.absolute(), options)
    launch = Launch(options)
    if not launch.study.data:
        raise UserError(f"the study {options.data} has no `data`; {NO_MEDIA_MESSAGE}")
    return inspect_dataset(launch)
