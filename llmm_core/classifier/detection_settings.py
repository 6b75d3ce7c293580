"""How objects are found in larger images (section 3.6)."""

from llmm_core.options import Options, option


class DetectionSettings(Options):
    """The search with sliding windows."""

    enabled: bool = option(False, "Learn to find objects and box them, not to label whole images.")
