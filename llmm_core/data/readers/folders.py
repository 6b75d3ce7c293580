"""Labels from the names of folders."""

from collections.abc import Mapping

from llmm_core.data.dataset import Sample
from llmm_core.data.names import class_name, is_container, role_in, says_unlabelled
from llmm_core.data.readers.accounting import name_unread_files
from llmm_core.data.readers.folder_layout import Place, folder_layout
from llmm_core.data.readers.gathering import Format, Gathering, ReadRequest
from llmm_core.data.readers.inventory import Trail
from llmm_core.errors import InputError

#: More images than this, in one folder without a class, are told of as a whole.
_LOOSE = 10


def read_folders(request: ReadRequest) -> Gathering:
    """Class folders, with or without folders for the splits above or below them."""
    gathering = Gathering(request)
    places = folder_layout(gathering)
    if request.known is None and not request.options.class_level and _is_unsorted(places):
        gathering.unlabelled += request.inventory.images
        return gathering
    if set(places) == {()} and not request.options.class_level:
        places = {(): Place("train", (request.source.resolve().name,))}
    if places and not any(place.folders for place in places.values()):
        raise InputError(f"{request.source}: {_why_unlabelled(gathering)}")
    classes = {place.folders[0] for place in places.values() if place.folders}
    for folder in request.inventory.folders.values():
        if not folder.images:
            continue
        role, folders = places[folder.trail]
        if role and folders:
            # Named without its class: one patient or camera may appear under several.
            grouped = request.options.group_by_subfolder and folders[1:]
            group, labels = class_name(folders[1]) if grouped else None, (class_name(folders[0]),)
            for file in folder.images.values():
                gathering.add(Sample(file, labels, group=group), role)
        elif (
            classes.intersection(folder.trail)
            and not role
            and not any(map(says_unlabelled, folder.trail))
        ):
            gathering.pass_over(folder.path, "it lies in none of the splits")
            gathering.accounted.update(folder.images.values())
        elif len(folder.images) <= _LOOSE and (role or not folder.trail):
            for file in folder.images.values():
                gathering.reject_unlabelled(file, "lies in no class folder", role or "train")
    return gathering


def _is_unsorted(places: Mapping[Trail, Place]) -> bool:
    """Whether there are no splits, and no folder sets some images apart from the others."""
    if any(role_in(name) for trail in places for name in trail):
        return False
    return len({place.folders[:1] for place in places.values()}) == 1


def _why_unlabelled(gathering: Gathering) -> str:
    inventory = gathering.inventory
    cause = f"has no labels: {inventory.name(next(inventory.images))} lies in no class folder"
    name_unread_files(gathering)
    if gathering.passed_over:
        return f"{cause}, and none can be read from {gathering.passed_over[0].what}"
    if is_container(gathering.source.absolute().name):
        return f"{cause}; if its labels lie beside this folder, give the folder above"
    return f"{cause}, and no table or annotation names it"


FOLDERS = Format("folders", "class folders", read_folders, options=("class_level",))
