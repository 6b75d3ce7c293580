"""How one arrangement of labelled images differs from another."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence

from llmm_core.data.dataset import Sample, Splits
from llmm_core.wording import counted


def matched(first: Sequence[Sample], second: Sequence[Sample]) -> list[tuple[int, int]]:
    """The rows of the images that both have: by their contents if all are scanned, else by file.

    A picture that stands in several files is paired with the same file where it can be.
    """
    scanned = all(sample.facts for sample in (*first, *second))
    waiting: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)
    for row, sample in enumerate(first):
        waiting[sample.key if scanned else sample.source][sample.source] = row
    rows = []
    for row, sample in enumerate(second):
        if files := waiting.get(sample.key if scanned else sample.source):
            file = sample.source if sample.source in files else next(iter(files))
            rows.append((files.pop(file), row))
    return rows


def renamings(first: Sequence[Sample], second: Sequence[Sample]) -> dict[str, str]:
    """New names by old ones: a name has gone, and most of its images have one that is new."""
    old, new = ({name for each in own for name in each.labels} for own in (first, second))
    votes = Counter(
        (gone, come)
        for a, b in matched(first, second)
        for gone in first[a].labels
        for come in second[b].labels
        if gone not in new and come not in old
    )
    names: dict[str, str] = {}
    for (gone, come), _ in votes.most_common():
        if gone not in names and come not in names.values():
            names[gone] = come
    return names


def same_labels(first: Sample, second: Sample, names: Mapping[str, str]) -> bool:
    """Whether both ask for the same answer, once the first has its new `names`."""
    return _truth(first, names) == _truth(second, {})


def _truth(sample: Sample, names: Mapping[str, str]) -> Hashable:
    boxes = ((names.get(b.label, b.label), b.x, b.y, b.width, b.height) for b in sample.boxes)
    labels = (frozenset(names.get(n, n) for n in own) for own in (sample.labels, sample.undecided))
    return *labels, frozenset(boxes)


def data_changes(first: Splits, second: Splits) -> list[str]:
    """What was done to `first` to give `second`, in sentences."""
    (old_roles, old), (new_roles, new) = _listed(first), _listed(second)
    rows, names = matched(old, new), renamings(old, new)
    counts = {
        "added": len(new) - len(rows),
        "removed": len(old) - len(rows),
        "labelled differently": sum(not same_labels(old[a], new[b], names) for a, b in rows),
        "painted differently": sum(old[a].marks != new[b].marks for a, b in rows),
        "moved between training and testing": sum(old_roles[a] != new_roles[b] for a, b in rows),
    }
    sentences = [
        f"{counted(count, 'image was', 'images were')} {what}."
        for what, count in counts.items()
        if count
    ]
    if first.train.shared_marks != second.train.shared_marks:
        sentences.append("The marks that all images share are different.")
    return [*sentences, *(f"The class {a} is now called {b}." for a, b in names.items())]


def _listed(data: Splits) -> tuple[list[str], list[Sample]]:
    parts = data.parts.items()
    roles = [role for role, part in parts for _ in part.samples]
    return roles, [sample for _, part in parts for sample in part.samples]
