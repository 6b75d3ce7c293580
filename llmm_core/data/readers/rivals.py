"""Of several tables or COCO files in one folder, those to read, each with its split."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from difflib import SequenceMatcher
from functools import cache
from itertools import combinations
from pathlib import Path

from llmm_core.data.choices import Answer
from llmm_core.data.names import Role, role_in
from llmm_core.data.readers.gathering import Gathering
from llmm_core.wording import listed

#: Files that share more of their images than this are not parts of one whole.
_OVERLAP = 0.1


def roles_of_files(gathering: Gathering, files: list[Path]) -> dict[Path, Role | None]:
    """By each one's name, or else its folder."""
    return {file: role_in(file.stem) or gathering.inventory.role(file) for file in files}


def without_rivals(
    gathering: Gathering,
    images: Mapping[Path, Iterable[Path]],
    merit: Callable[[Path], int],
) -> dict[Path, Role | None]:
    """Of two files about the same `images`, that of more `merit` is read. Between equals, ask."""
    roles = roles_of_files(gathering, list(images))
    members = cache(lambda file: set(images[file]))

    def rank(file: Path) -> tuple[bool, int]:
        return "train" in roles.values() and roles[file] is not None, merit(file)

    for one, other in combinations(sorted(images, key=rank, reverse=True), 2):
        if one not in roles or other not in roles:
            continue
        if roles[one] and roles[other] and roles[one] != roles[other]:
            continue
        ours, theirs = members(one), members(other)
        name = gathering.inventory.name
        if len(ours & theirs) <= _OVERLAP * min(len(ours), len(theirs)):
            if one.parent == other.parent and roles[one] and not roles[other] and rank(one)[0]:
                gathering.pass_over(
                    other, f"unlike {name(one)}, its name does not say train, val or test"
                )
                del roles[other]
            continue
        # A short list beside the whole one is an extract.
        if 2 * len(ours) < len(theirs) and rank(one) == rank(other):
            one, other = other, one
        clear = rank(one) > rank(other) or 2 * min(len(ours), len(theirs)) < max(
            len(ours), len(theirs)
        )
        gathering.choose(
            "annotations",
            "Several files label the same images. Which is meant?",
            [
                Answer(name(file))
                for file in images
                if roles.get(file, "") in (roles[one], roles[other])
            ],
            name(one) if clear else None,
        )
        gathering.pass_over(other, f"{name(one)} labels the same images")
        del roles[other]
    for (_, role), count in Counter((file.parent, role) for file, role in roles.items()).items():
        if count > 1:
            names = [gathering.inventory.name(file) for file in roles if roles[file] == role]
            gathering.assume(
                f"{listed(names)} were read as one. To read only one, add --annotations."
            )
    # One split alone is all the data.
    return dict.fromkeys(roles) if len(set(roles.values())) == 1 else roles


def chosen_files(gathering: Gathering, files: list[Path]) -> list[Path]:
    """With `--annotations`, that file, and those of the other splits."""
    if not (given := gathering.options.annotations):
        return files
    chosen = next(file for file in files if is_named(file, given, gathering.inventory.root))
    roles = roles_of_files(gathering, files)
    kept = [chosen]
    if roles[chosen]:
        others = [file for file in files if roles[file] not in (None, roles[chosen])]
        for role in dict.fromkeys(roles[file] for file in others):
            own = [file for file in others if roles[file] == role]
            kept.append(max(own, key=lambda file: _likeness(file.name, chosen.name)))
    gathering.accounted -= set(files) - set(kept)
    return kept


def is_named(file: Path, given: str, root: Path) -> bool:
    return file in (root / given, Path(given)) or file.absolute() == Path(given).absolute()


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
