"""Optimisers. To add one, subclass `BaseOptimiser` in a file of its own and list it here."""

from typing import Annotated

from pydantic import Field

from llmm_core.training.optimisers.adam import Adam
from llmm_core.training.optimisers.line_search import GradientAscent, Lbfgs
from llmm_core.training.optimisers.rprop import RProp

Optimiser = Annotated[RProp | Adam | Lbfgs | GradientAscent, Field(discriminator="kind")]

__all__ = ["Adam", "GradientAscent", "Lbfgs", "Optimiser", "RProp"]
