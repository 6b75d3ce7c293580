"""Telling the user what became of images that hold more than one picture."""

from collections.abc import Iterator, Sequence

from llmm_core.data.dataset import Facts
from llmm_core.data.images.stacks import Layout

_NOTES = {
    Layout.CHANNELS: (
        "Stacks whose channels are blended into one picture: {}. To use only some channels, set "
        "image.channels."
    ),
    Layout.PROJECTED: (
        "Stacks that are shown as the maximum projection of their slices or frames: {}. To use "
        "another projection, set image.depth."
    ),
    Layout.UNNAMED_PAGES: (
        "Stacks that do not say whether their pages are channels or slices: {}. Set image.channels "
        "if they are channels, or image.depth if they are slices."
    ),
    Layout.FIRST_ONLY: "Files with several pictures, of which only the first is used: {}.",
    Layout.EXTRA_BANDS: (
        "Images with further bands after red, green and blue, which are not used: {}. To use them, "
        "set image.channels."
    ),
}


def layout_notes(facts: Sequence[Facts]) -> Iterator[str]:
    """How the default settings read them."""
    layouts = [each.layout for each in facts if each.layout]
    for layout, note in _NOTES.items():
        if count := sum(layout in each for each in layouts):
            yield note.format(count)
