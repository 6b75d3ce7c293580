"""For callers that have yet to pass `ReadingSettings`."""

from llmm_core.data.images.reading import WhiteLevels

__all__ = ["WhiteLevels"]
