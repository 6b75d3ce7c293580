"""What formats with one annotation file an image share: pairing the two, and finding the split."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from llmm_core.data.dataset import Sample
from llmm_core.data.names import Role, is_container, role_in
from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.inventory import Trail
from llmm_core.errors import InputError


def paired(gathering: Gathering, annotations: Sequence[Path]) -> dict[Path, Path]:
    """The annotation of each image that has one: that of its name which lies nearest."""
    inventory, place = gathering.inventory, cache(_place)
    claims: dict[Path, list[tuple[int, Path]]] = defaultdict(list)
    for annotation in annotations:
        own = inventory.trail(annotation)
        # Some tools keep the image's extension: `a.jpg.xml`.
        name = annotation.stem
        images = inventory.by_stem.get(name) or [
            file for file in inventory.by_stem.get(Path(name).stem, []) if file.name == name
        ]
        trails = [inventory.trail(image) for image in images]
        ranks = [(trail == own) + (place(trail) == place(own)) for trail in trails]
        nearest = [image for image, rank in zip(images, ranks, strict=True) if rank == max(ranks)]
        if len(nearest) == 1:
            claims[nearest[0]].append((max(ranks), annotation))
        elif nearest:
            cause = (
                f"{annotation.name} could belong to this image or to {inventory.name(nearest[1])}"
            )
            gathering.reject(nearest[0], f"{cause}; move one away")
        else:
            gathering.reject(annotation.with_suffix(""), f"no such image ({annotation.name})")
    pairs = {}
    for image, rivals in claims.items():
        (rank, best), *rest = sorted(rivals, key=lambda rival: -rival[0])
        if rest and rest[0][0] == rank:
            names = f"{inventory.name(best)} and {inventory.name(rest[0][1])}"
            gathering.reject(image, f"has two annotations, {names}; move one away")
            continue
        pairs[image] = best
        for _, other in rest:
            gathering.reject(other.with_suffix(""), f"no such image ({inventory.name(other)})")
    return pairs


def _place(trail: Trail) -> Trail:
    """The same for `images/val` and `labels/valid`, or for `train/img` and `train_labels`."""
    return tuple(role_in(name) or name for name in trail if not is_container(name))


def without_annotation(gathering: Gathering, pairs: Mapping[Path, Path]) -> list[Path]:
    """The images that have none, in folders where others have one."""
    told = {entry.source for _, entry in gathering.rejected}
    folders = {image.parent for image in pairs} | {f.parent for f in told if isinstance(f, Path)}
    return [
        file
        for folder in gathering.inventory.folders.values()
        if folder.path in folders
        for file in folder.images.values()
        if file not in pairs and file not in told
    ]


def roles_by_folder(gathering: Gathering, pairs: Mapping[Path, Path | None]) -> dict[Path, Role]:
    """By the folder of each image or of its annotation. One split alone is all the data."""
    role = gathering.inventory.role
    roles = {image: role(image) or (note and role(note)) for image, note in pairs.items()}
    kinds = set(roles.values())
    if len(kinds) == 1:
        return dict.fromkeys(roles, "train")
    if None in kinds and "train" in kinds:
        gathering.assume(
            "Annotated images outside the folders of the splits count as training images."
        )
    return {image: role or "train" for image, role in roles.items()}


def gather_sidecars(
    gathering: Gathering,
    images: Iterable[tuple[Path, Role]],
    pairs: Mapping[Path, Path],
    read: Callable[[Path, Path], Sample],
) -> None:
    """Add `read(image, annotation)` for each of `images`, or say why not."""
    for image, role in images:
        if image not in pairs:
            gathering.reject_unlabelled(image, "has no annotation", role)
            continue
        try:
            sample = read(image, pairs[image])
        except InputError as error:
            gathering.reject(image, str(error), role)
        else:
            gathering.add_boxed(sample, role)


def all_with_roles(gathering: Gathering, pairs: Mapping[Path, Path]) -> list[tuple[Path, Role]]:
    """The annotated images and their neighbours, in the order of the folders."""
    roles = roles_by_folder(
        gathering, {**pairs, **dict.fromkeys(without_annotation(gathering, pairs))}
    )
    return [(image, roles[image]) for image in gathering.inventory.images if image in roles]
