"""Telling segmentation masks from photos. A name is not enough: `mask` may be a class."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.finding import FolderListing
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.names import role_of, words_of

_WORD = r"masks?|gts?|truths?|groundtruths?|seg(s|mentations?)?|trimaps?|labels?|annotations?"
_IN_NAME = re.compile(rf"[_.-](?:{_WORD})(?:[_-]?\d+)?(?=\.\w+$)", re.IGNORECASE)
_ONLY_FOR_MASKS = ("masks", "ground_truth", "groundtruth", "segmentationclass")
_LOOKED_AT = 3


def find_masks(listings: Sequence[FolderListing]) -> dict[Path, list[str]]:
    """The names of the masks in each folder. The first listing is that of the top folder."""
    masks, depth = {}, len(listings[0].folder.parts)
    stems: set[str] | None = None
    for folder, names, *_ in listings:
        hints = [name for name in folder.parts[depth:] if _is_mask_folder(name)]
        suspects = names if hints else _named_as_masks(names)
        if not suspects:
            continue
        if stems is None:
            plain = (
                each
                for each in listings
                if not any(map(_is_mask_folder, each.folder.parts[depth:]))
            )
            stems = {Path(name).stem for each in plain for name in each.images}
        paired = sum(Path(_IN_NAME.sub("", name)).stem in stems for name in suspects)
        has_photos = 2 * paired > len(suspects)
        if has_photos and any(name.lower() in _ONLY_FOR_MASKS for name in hints):
            siblings = (
                each.folder.name for each in listings if each.folder.parent == folder.parent
            )
            # As classes, `masks` has `no_masks` beside it.
            if sum("mask" in name.lower() for name in siblings) < 2:
                masks[folder] = suspects
                continue
        looked_at = suspects[:: len(suspects) // _LOOKED_AT + 1]
        if stems and (hints or has_photos) and all(_is_flat(folder / name) for name in looked_at):
            masks[folder] = suspects
    return masks


def _is_mask_folder(name: str) -> bool:
    words = words_of(name)
    # `seg_train` is a split of photos.
    if "seg" in words and any(map(role_of, words)):
        return False
    return any(re.fullmatch(_WORD, word) for word in words)


def _named_as_masks(names: list[str]) -> list[str]:
    everything = "".join(names).lower()
    if not any(
        part in everything for part in ("mask", "gt", "truth", "seg", "label", "trim", "ann")
    ):
        return []
    return list(filter(_IN_NAME.search, names))


def _is_flat(file: Path) -> bool:
    """Whether it consists of plain areas in a few colours."""
    try:
        pixels = np.atleast_3d(read_image(file).pixels)
    except UnreadableImageError:
        return False
    rows = pixels[:: len(pixels) // 64 + 1]
    like_neighbour = (rows[:, 1:] == rows[:, :-1]).all(axis=2).mean()
    colours = rows.astype(np.int32) @ 256 ** np.arange(rows.shape[2])
    counts = np.sort(np.unique(colours, return_counts=True)[1])
    return bool(like_neighbour > 0.75 and counts[-24:].sum() > 0.95 * colours.size)
