"""The mask under which a study is audited. Planning imports this module."""

from sportsbench.config.mask import Mask
from sportsbench.config.study import Study


def get_shared_mask(study: Study) -> Mask:
    """The rectangles that are hidden from every model that `study` trains."""
    trained = (model for model, _ in study.runs if not model.ensemble)
    masks = [set(study.get_training(model).mask or ()) for model in trained]
    return tuple(sorted(set.intersection(*masks))) or None
