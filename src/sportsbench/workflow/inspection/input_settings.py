"""The settings with which a study's first model would read its samples."""

from sportsbench.artifacts.layout import StudyLayout
from sportsbench.config.catalog import BACKBONE
from sportsbench.config.settings import Training
from sportsbench.config.study import Study
from sportsbench.workflow.backbones import apply_backbone_preprocessing
from sportsbench.workflow.legacy import has_legacy_history
from sportsbench.workflow.user_code import hash_network_files

# The default baseline's pretrained configuration, which would otherwise take an import of torch.
BACKBONE_PREPROCESSING = Training(crop_fraction=0.875, interpolation="bicubic")


def resolve_input_settings(study: Study, layout: StudyLayout, clips: bool) -> tuple[str, Training]:
    """The title of the first trained model, and its settings with its backbone's preprocessing."""
    model, _ = study.runs[0]
    settings = study.get_training(model)
    if clips or has_legacy_history(layout):
        return model.title, settings
    if model.network == BACKBONE:
        return model.title, BACKBONE_PREPROCESSING.merge_with(settings)
    digests = {model.network: hash_network_files(model.network, layout)}
    study = study.model_copy(update={"models": (model,)})
    study = apply_backbone_preprocessing(study, layout, digests)
    return model.title, study.get_training(study.models[0])
