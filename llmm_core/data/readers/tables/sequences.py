"""The bursts and videos that a table names, which stay together as its groups do."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from llmm_core.data.readers.tables.sheet import Sheet, plain_heading

#: `seq_id` is COCO Camera Traps' and iWildCam's, and `eventID` is Camtrap DP's.
ID_HEADINGS = ("sequenceid", "seqid", "burstid", "eventid", "videoid", "clipid")
#: These may also be tags.
PLAIN_HEADINGS = ("video", "videoname", "videofile", "clip", "event", "burst", "sequence", "seq")
#: These may also number the frames of each burst.
_COUNTING_HEADINGS = ("burst", "sequence", "seq")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "-", "-1")
#: Such as `2`, `2/3` and `2 of 3`.
_FRAME_NUMBER = re.compile(r"([0-9]{1,9})(?:\.0|\s*(?:/|of|\s)\s*[0-9]+)?")
#: Frames may have been deleted, so only this share must follow the number before their own.
_IN_STEP = 0.75


def sequence_names(sheet: Sheet, column: int) -> list[str]:
    """For each row, the name of its sequence, or nothing."""
    cells = [row[column].casefold().removesuffix(".0") for _, row in sheet.rows]
    cells = ["" if cell in _MISSING else cell for cell in cells]
    if len(set(cells)) == 1:
        return [""] * len(cells)
    if plain_heading(sheet.header[column]) in _COUNTING_HEADINGS:
        return _counted_bursts(sheet.column("file"), cells) or cells
    return cells


def _counted_bursts(files: Sequence[str], cells: Sequence[str]) -> list[str] | None:
    """If `cells` run 1, 2, 3, 1, 2, 3 by file name or by row: each row's first file of its run."""
    matches = {
        f: _FRAME_NUMBER.fullmatch(cell) for f, cell in zip(files, cells, strict=True) if cell
    }
    frames = {file: int(match[1]) for file, match in matches.items() if match}
    if len(frames) < len(matches):
        return None
    for order in (sorted(frames, key=_natural), list(frames)):
        numbers = np.array([frames[file] for file in order])
        steps = np.diff(numbers)
        later = steps[numbers[1:] > numbers.min()]
        if (steps < 0).any() and len(later) and (later == 1).mean() >= _IN_STEP:
            starts = np.append(True, steps <= 0)
            firsts = np.flatnonzero(starts)[starts.cumsum() - 1]
            bursts = {file: order[first] for file, first in zip(order, firsts, strict=True)}
            return [bursts.get(file, "") for file in files]
    return None


def _natural(name: str) -> str:
    """A key that puts `9.jpg` before `10.jpg`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)


def joined_groups(groups: Sequence[str], sequences: Sequence[str]) -> list[str]:
    """For each row, a group that holds both its own group and its sequence, or nothing."""
    if _numbered_within(groups, sequences):
        sequences = ["" if group else own for group, own in zip(groups, sequences, strict=True)]
    bursts = [f"sequence {name}" if name else "" for name in sequences]
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while (parent := parents.get(name, name)) != name:
            parents[name] = parents.get(parent, parent)
            name = parents[name]
        return name

    for group, burst in zip(groups, bursts, strict=True):
        if group and burst:
            parents[root(burst)] = root(group)
    return [root(group or burst) for group, burst in zip(groups, bursts, strict=True)]


def _numbered_within(groups: Sequence[str], sequences: Sequence[str]) -> bool:
    """Whether most groups count their sequences from the start, as each camera does."""
    numbers = defaultdict(set)
    for group, sequence in zip(groups, sequences, strict=True):
        if group and sequence:
            if not sequence.isdecimal():
                return False
            numbers[group].add(sequence.lstrip("0"))
    restarting = sum(not own.isdisjoint(("", "1")) for own in numbers.values())
    return restarting > 1 and restarting >= _IN_STEP * len(numbers)
