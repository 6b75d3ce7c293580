"""Telling the user what became of images that hold more than one picture."""

from collections.abc import Iterator, Sequence

from llmm_core.data.dataset import Facts
from llmm_core.data.images.stacks import Layout

_NOTES = {
    Layout.CHANNELS: "Stacks whose channels are blended into one picture: {}. "
    "image.channels chooses among them.",
    Layout.PROJECTED: "Stacks whose slices or frames give their maximum: {}. "
    "image.depth chooses another projection.",
    Layout.UNNAMED_PAGES: "Stacks that do not say what their pages are: {}. "
    "Set image.channels if they are channels, or image.depth if they are slices.",
    Layout.FIRST_ONLY: "Files with several pictures, of which only the first is used: {}.",
    Layout.EXTRA_BANDS: "Images with further bands after red, green and blue, which are not "
    "used: {}. image.channels can choose them.",
}


def layout_notes(facts: Sequence[Facts]) -> Iterator[str]:
    """How the default settings read them."""
    layouts = [each.layout for each in facts if each.layout]
    for layout, note in _NOTES.items():
        if count := sum(layout in each for each in layouts):
            yield note.format(count)
