"""Labels from the names of files, such as `cat.12.jpg`, `red_fox_3.png` and `007-dog.jpg`."""

import re
from collections import Counter

from llmm_core.data.dataset import Sample
from llmm_core.data.names import is_container, role_of, typed_name, words_of
from llmm_core.data.readers.folder_layout import folder_layout
from llmm_core.data.readers.gathering import Format, Gathering, ReadRequest
from llmm_core.data.readers.inventory import stem
from llmm_core.wording import listed

_LABEL = re.compile(r"[\d\W_]*([^\W\d_](?:\D*[^\W\d_])?)[\d\W_]*")
#: As in `cat_3f9a.jpg`.
_BEFORE_CODE = re.compile(r"([^\W\d_](?:\D*[^\W\d_])?)[\W_]+[^\W_]*\d")
#: What cameras and programs call their files.
_DEVICE = re.compile(
    r"_?(dsc[a-z]?|dji|gopr|gh|gx|pxl|p|pic[t]?|mg|imgp|mvimg|cimg|sam|vid|wa|photo|picture|frame"
    r"|scan|screenshot|screen|whatsapp|untitled|capture|download|copy|file|snapshot)"
)
#: The share of the images whose names must give a class that has several images.
_MOST, _SEVERAL = 0.9, 3


def _label(name: str) -> str | None:
    match = _LABEL.fullmatch(stem(name)) or _BEFORE_CODE.match(name)
    return typed_name(match[1]) if match else None


def _may_be_class(label: str) -> bool:
    first = words_of(label)[0] if words_of(label) else label
    return not (_DEVICE.fullmatch(first) or is_container(first) or role_of(label) == "test")


def read_file_names(request: ReadRequest) -> Gathering:
    """Unless this format was asked for, names that do not look like labels give nothing."""
    gathering = Gathering(request)
    places = folder_layout(gathering)
    gathering.questions.clear()
    gathering.assumed.clear()
    images = [
        (file, _label(name), role)
        for folder in request.inventory.folders.values()
        if folder.images and (role := places[folder.trail].role)
        for name, file in folder.images.items()
    ]
    main = [label for _, label, role in images if role == "train"] or [i[1] for i in images]
    counts = Counter(filter(None, main))
    classes = set(counts)
    if not request.options.format:
        if request.known is None:
            classes = {n for n in counts if counts[n] >= _SEVERAL and _may_be_class(n)}
        else:
            classes &= set(request.known)
        if len(classes) < 2 or sum(counts[name] for name in classes) < _MOST * len(main):
            return gathering
        gathering.assume(
            f"The classes {listed(sorted(classes))} were taken from the names of the files. If "
            "these are not labels, add --format folders."
        )
        classes |= {name for name in counts if _may_be_class(name) and counts[name] > 1}
    for file, label, role in images:
        if label and label in classes:
            gathering.add(Sample(file, (label,)), role)
    return gathering


FILE_NAMES = Format("names", "labels in file names", read_file_names)
