"""What no reader can forget: whatever lies in the folder is read, or named with a reason."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.inventory import Folder
from llmm_core.wording import counted

_MAY_HOLD_DATA = (
    *(".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".parquet", ".txt"),
    *(".json", ".jsonl", ".ndjson", ".xml", ".yaml", ".yml", ".mat", ".tfrecord", ".npy", ".npz"),
    *(".zip", ".tar", ".gz", ".tgz", ".7z", ".rar", ".mp4", ".mov", ".avi", ".mkv", ".pdf"),
)
_PROSE = re.compile(r"read.?me|licen[cs]e|copying|citation|credits|changelog|notice", re.IGNORECASE)
_NAMED_SINGLY = 3


def account_for_the_rest(gathering: Gathering) -> None:
    """Pass over, by name, all that the reader of a folder has said nothing of."""
    folders = gathering.inventory.folders.values()
    _images(gathering)
    _masks(gathering)
    name_unread_files(gathering)
    for folder in folders:
        has_files = folder.images or folder.masks or folder.others
        if folder.is_closed:
            gathering.reject(folder.path, "a folder that cannot be opened")
        elif folder.trail and not has_files and not folder.has_folders:
            gathering.pass_over(folder.path, "an empty folder")


def name_unread_files(gathering: Gathering) -> None:
    for folder in gathering.inventory.folders.values():
        _files(gathering, folder)


def _images(gathering: Gathering) -> None:
    told = [sample.source for sample in gathering]
    told += [*gathering.unlabelled, *(entry.source for _, entry in gathering.rejected)]
    # Readers mostly hand back the inventory's own paths, which are slow to hash.
    same = set(map(id, told))
    rest = [file for file in gathering.inventory.images if id(file) not in same]
    if rest:
        equal = {*told, *gathering.accounted}
        equal |= {file.resolve() for file in told if isinstance(file, Path) and ".." in file.parts}
        root = gathering.inventory.root
        place = root.resolve()
        rest = [f for f in rest if f not in equal and place / f.relative_to(root) not in equal]
    gathering.unlabelled += rest
    for folder, count in Counter(file.parent for file in rest).items():
        name = gathering.inventory.name(folder)
        gathering.pass_over(f"{counted(count, 'image')} in {name}", "no label was found")


def _masks(gathering: Gathering) -> None:
    folders = [folder for folder in gathering.inventory.folders.values() if folder.masks]
    counts: Counter[Path] = Counter()
    siblings = Counter(folder.path.parent for folder in folders if not folder.images)
    for folder in folders:
        # Those of the MVTec layout serve to measure the maps of defects.
        if folder.trail[-2:-1] == ("ground_truth",) and (folder.path.parents[1] / "test").is_dir():
            continue
        together = siblings[folder.path.parent] > _NAMED_SINGLY - 1 and len(folder.trail) > 1
        counts[folder.path.parent if together else folder.path] += len(folder.masks)
    for path, count in counts.items():
        name = gathering.inventory.name(path)
        gathering.pass_over(f"{counted(count, 'mask')} in {name}", "masks are not used as photos")


def _files(gathering: Gathering, folder: Folder) -> None:
    by_suffix = defaultdict(list)
    for name in folder.others:
        if name.lower().endswith(_MAY_HOLD_DATA) and not _PROSE.match(name):
            file = folder.path / name
            if file not in gathering.accounted:
                by_suffix[file.suffix.lower()].append(file)
    reason = "not used for the labels or the images"
    for suffix, files in by_suffix.items():
        if len(files) > _NAMED_SINGLY:
            name = gathering.inventory.name(folder.path)
            gathering.pass_over(f"{len(files):,} {suffix} files in {name}", reason)
        else:
            for file in files:
                gathering.pass_over(file, reason)
