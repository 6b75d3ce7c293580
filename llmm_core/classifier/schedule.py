"""The stages that settings stand for."""

from collections.abc import Mapping

from llmm_core.models.codebook import Codebook
from llmm_core.task.settings import Settings
from llmm_core.training.discriminative import (
    AddFisher,
    Initialise,
    InitialiseWords,
    Optimise,
    Split,
)
from llmm_core.training.focus import DIVISIONS
from llmm_core.training.generative import Convert, FitGmd, UseSumRule, WeighTiedDensities
from llmm_core.training.parts import FindParts
from llmm_core.training.regions import StartByRegions
from llmm_core.training.signs import FindSigns
from llmm_core.training.stage import Stage


def schedule_for(settings: Settings, codebooks: Mapping[int, Codebook]) -> list[Stage]:
    model, training = settings.model, settings.training
    gmd = FitGmd(settings.gmd, model.densities, gain=model.gain)
    match model.kind:
        case "gmd":
            return [gmd]
        case "sum-rule":
            return [gmd, UseSumRule()]
        case "tied":
            return [WeighTiedDensities(codebooks, model.gain)]
        case "words":
            return [InitialiseWords(codebooks), Optimise(training)]
    if training.start == "signs":
        return [FindSigns()]
    soft = training.criterion == "sum"
    power = model.power if model.silent and training.criterion == "max" else None
    stages: list[Stage]
    if training.start == "gmd":
        stages = [gmd, Convert(model.order, soft, model.gain, training.start_scale)]
    elif training.start == "parts":
        division = DIVISIONS[training.focus]
        stages = [FindParts(model, division, power)]
        weight = training.patch_weight * division.trust
        training = training.model_copy(update={"patch_weight": weight})
    elif training.start == "regions":
        stages = [StartByRegions(model)]
    elif training.start == "splitting":
        stages = [Initialise(1, False, model.order, soft, model.gain)]
        briefly = Optimise(training.model_copy(update={"steps": training.steps_between_splits}))
        for _ in range((model.densities - 1).bit_length()):
            stages += [briefly, Split(training.split_epsilon, model.densities)]
    else:
        at_random = training.start == "random"
        stages = [Initialise(model.densities, at_random, model.order, soft, model.gain)]
    stages.append(Optimise(training, power))
    if codebooks:
        stages.append(AddFisher(codebooks, model.fisher_ridge, training.balance))
    return stages
