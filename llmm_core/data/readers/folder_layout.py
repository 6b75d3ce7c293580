"""What each folder stands for: a split, a class, a group, or only a wrapper."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from llmm_core.data.choices import Answer
from llmm_core.data.names import (
    Role,
    class_name,
    is_container,
    role_in,
    role_of,
    says_unlabelled,
    words_of,
)
from llmm_core.data.readers.gathering import Gathering
from llmm_core.data.readers.inventory import Trail
from llmm_core.wording import listed

#: Beside `train`, or alone inside `test`, these are images that wait for a verdict.
_WAITING = re.compile(
    r"pred(ict(ions?)?)?|infer(ence)?|new|unknown|unseen|todo|incoming|inbox|query|samples?"
    r"|examples?|demo|submission|extra|eval(uation)?|holdout|alien"
)
_HELD_OUT = re.compile(r"(eval(uation)?|h[eo]ldout)(set|data)?")
_FOR_MEASURING: tuple[Role, ...] = ("test", "validation")
#: With so many images, a folder is not taken for a class like one that has a single image.
_NO_STRAY = 5


class Place(NamedTuple):
    #: None for a folder that lies outside the splits.
    role: Role | None
    #: The class first. Empty for images that have none.
    folders: Trail


def folder_layout(gathering: Gathering) -> dict[Trail, Place]:
    """The place of each folder that has images."""
    folders = gathering.inventory.folders.values()
    return _Layout(gathering, {f.trail: len(f.images) for f in folders if f.images}).places()


class _Layout:
    def __init__(self, gathering: Gathering, counts: Mapping[Trail, int]) -> None:
        self._gathering, self._counts = gathering, counts
        self._level = gathering.options.class_level
        self._children: dict[Trail, dict[str, None]] = defaultdict(dict)
        self._totals: Counter[Trail] = Counter()
        for trail, count in counts.items():
            for depth in range(len(trail)):
                self._children[trail[:depth]][trail[depth]] = None
                self._totals[trail[: depth + 1]] += count

    def places(self) -> dict[Trail, Place]:
        strays = self._strays() if self._level is None else set()
        roles, depths = self._roles([trail for trail in self._counts if trail not in strays])
        inner = {t: tuple(t[depth] for depth in own) for t, own in depths.items() if roles[t]}
        if self._level:
            starts = {t: sum(depth < self._level - 1 for depth in depths[t]) for t in inner}
        else:
            starts = self._class_starts(inner, roles)
        places = {trail: Place(None, ()) for trail in self._counts}
        places |= {t: Place(roles[t], inner[t][starts[t] :]) for t in inner}
        places |= {stray: Place("train", ()) for stray in strays}
        self._drop_waiting(places)
        levels = Counter(depths[t][starts[t]] + 1 for t in inner if places[t].folders)
        if levels:
            self._offer_levels(places, levels.most_common(1)[0][0])
        return places

    def _strays(self) -> set[Trail]:
        """Single images, in folders of their own beside the one that holds all the classes."""
        strays: set[Trail] = set()
        above: Trail = ()
        while names := list(self._children[above]):
            single = [name for name in names if self._totals[*above, name] == 1]
            if len(single) > 2 or len(names) - len(single) != 1:
                break
            main = (*above, next(name for name in names if name not in single))
            if single:
                has_classes = len(self._below(main)) > 1 and main not in self._counts
                if not has_classes or self._totals[main] < _NO_STRAY or role_in(main[-1]):
                    break
                tops = {(*above, name) for name in single}
                strays |= {trail for trail in self._counts if trail[: len(main)] in tops}
                for name in single:
                    del self._children[above][name]
            above = main
        return strays

    def _below(self, trail: Trail) -> list[str]:
        """The folders in which `trail` first branches."""
        while len(names := list(self._children[trail])) == 1:
            trail = (*trail, names[0])
        return names

    def _roles(
        self, trails: list[Trail]
    ) -> tuple[dict[Trail, Role | None], dict[Trail, list[int]]]:
        """Each trail's role, and the depths of those of its folders that name no split."""
        splits: dict[Trail, dict[str, Role | None]] = {}
        roles: dict[Trail, Role | None] = {}
        depths = {}
        for trail in trails:
            roles[trail], depths[trail] = "train", list(range(len(trail)))
            for depth, name in enumerate(trail):
                above = trail[:depth]
                if above not in splits:
                    splits[above] = self._with_held_out(above, self._splits_in(above))
                if name in splits[above]:
                    roles[trail] = role = splits[above][name]
                    # As in `seg_train/seg_train`, but `train/train` may be the class of trains.
                    end = depth + 1
                    while end < len(trail) and role and role_in(trail[end]) == role:
                        if len(self._children[trail[:end]]) > 1 or end + 1 == self._level:
                            break
                        end += 1
                    del depths[trail][depth:end]
                    break
        for above in splits:
            has_classes = any(self._children[*above, name] for name in splits[above])
            if has_classes and above in roles and self._is_top(above):
                roles[above] = None
        divided = [above for above, own in splits.items() if own]
        if len(divided) == 1 and self._is_whole_data(divided[0], splits[divided[0]]):
            # Such as `figures` beside `data/train` and `data/test`.
            roles |= {trail: None for trail in trails if trail[: len(divided[0])] != divided[0]}
        return roles, depths

    def _is_whole_data(self, above: Trail, roles: Mapping[str, Role | None]) -> bool:
        """Whether it has several splits, and classes in them."""
        has_classes = any(len(self._below((*above, name))) > 1 for name in roles if roles[name])
        return has_classes and len(set(roles.values()) - {None}) > 1 and not self._level

    def _with_held_out(self, above: Trail, roles: dict[str, Role | None]) -> dict[str, Role | None]:
        """`eval` and `holdout` may mean either split, so they are the one that is missing."""
        for name in [name for name, role in roles.items() if not role]:
            free = [role for role in _FOR_MEASURING if role not in roles.values()]
            if (
                free
                and _HELD_OUT.fullmatch("".join(words_of(name)))
                and self._children[*above, name]
            ):
                roles[name] = free[0]
                self._gathering.assume(f"The folder {name!r} was read as the {free[0]} split.")
        return roles

    def _is_top(self, trail: Trail) -> bool:
        return all(len(self._children[trail[:depth]]) == 1 for depth in range(len(trail)))

    def _splits_in(self, above: Trail) -> dict[str, Role | None]:
        """The roles of the folders in `above`, if these are splits. A class may be `train` too."""
        names = list(self._children[above])
        if len(above) + 1 == self._level:
            return {}
        roles = {name: role_in(name) for name in names}
        named = [name for name in names if roles[name]]
        others = [name for name in names if not roles[name]]
        kinds = {roles[name] for name in named}
        if not named or not ("train" in kinds or self._is_top(above)):
            return {}
        # `test_tube` and `train_station` are classes, and `seg_test` and `seg_train` are not.
        rests = {
            " ".join(w for w in words_of(n) if not role_of(w) and not is_container(w))
            for n in named
        }
        inner = {name: self._below((*above, name)) for name in named}
        alike = len(rests) == 1 or (len(named) > 1 and all(inner.values()))
        if not alike:
            roles = {name: role_of(name) for name in names}
            named = [name for name in names if roles[name]]
            others = [name for name in names if not roles[name]]
            kinds = {roles[name] for name in named}
        if len(kinds) > 1:
            return roles
        if not named or (rests != {""} and alike and len(self._children[*above, named[0]]) < 2):
            return {}
        if not others:
            # One folder of images called `test` is enough to evaluate on.
            is_class = self._is_top(above) and not self._children[*above, named[0]]
            return {} if is_class and kinds != {"train"} else roles
        classes = inner[named[0]]
        if set(classes) & set(others):
            return {name: roles[name] for name in named}
        return roles if kinds == {"train"} and self._is_split(above, named[0], others) else {}

    def _is_split(self, above: Trail, train: str, others: list[str]) -> bool:
        """Whether `train`, with no `test` beside it, is a split and not the class of trains."""
        classes = self._below((*above, train))
        if self._level:
            return self._level > len(above) + 1
        unknown = [
            name
            for name in others
            if not (says_unlabelled(name) or any(map(_WAITING.fullmatch, words_of(name))))
            and not (self._totals[*above, name] == 1 and self._totals[*above, train] >= _NO_STRAY)
        ]
        if not unknown:
            return len(classes) > 1 or any(self._totals[*above, name] > 1 for name in others)
        if len(classes) < 2 or len(unknown) > 2 or (*above, train) in self._counts:
            return False
        level = len(above) + 1
        answers = [
            Answer(level, listed(sorted([train, *others]))),
            Answer(level + 1, listed(classes)),
        ]
        question = f"{train!r} may be a class or a split. Which folders are the classes?"
        return bool(self._gathering.choose("class_level", question, answers))

    def _class_starts(
        self, inner: Mapping[Trail, Trail], roles: Mapping[Trail, Role | None]
    ) -> dict[Trail, int]:
        """For each trail, how many of its `inner` folders only wrap the classes."""
        by_role = defaultdict(set)
        for trail, folders in inner.items():
            by_role[roles[trail]].add(folders)
        forks = {role: fork for role, own in by_role.items() if (fork := _fork(own)) is not None}
        if not forks:
            common = _fork(set(inner.values()))
            return dict.fromkeys(inner, common or 0)
        main = min(forks, key=lambda role: (forks[role], role != "train"))
        start = forks[main]
        # One class of several groups looks just like a wrapper around several classes.
        if (
            self._gathering.options.group_by_subfolder
            and max(map(len, inner.values())) == start + 1
        ):
            start = max(0, start - 1)
        classes = {folders[start] for folders in by_role[main] if len(folders) > start}
        starts = {main: start}
        for role, own in by_role.items():
            known = (at for folders in own for at, name in enumerate(folders) if name in classes)
            starts.setdefault(role, min(known, default=min(start, forks.get(role, start))))
        return {trail: starts[roles[trail]] for trail in inner}

    def _drop_waiting(self, places: dict[Trail, Place]) -> None:
        """`unlabelled` is no class, and neither is `unknown` or `images` if it is all of `test`."""
        classes: dict[Role | None, set[str]] = defaultdict(set)
        for role, folders in places.values():
            classes[role].update(folders[:1])
        for trail, (role, folders) in places.items():
            if not folders:
                continue
            alone = classes[role] == {folders[0]} and folders[0] not in classes["train"]
            waiting = is_container(folders[0]) or _WAITING.fullmatch(folders[0].lower())
            if (says_unlabelled(folders[0]) and not self._level) or (alone and waiting):
                places[trail] = Place(None, ())

    def _offer_levels(self, places: Mapping[Trail, Place], taken: int) -> None:
        names = defaultdict(set)
        for trail in (trail for trail, place in places.items() if place.role):
            for level, name in enumerate(trail, 1):
                names[level].add(class_name(name))
        answers = [
            Answer(level, listed(sorted(own)))
            for level, own in sorted(names.items())
            if level == taken or (len(own) > 1 and not all(map(role_in, own)))
        ]
        self._gathering.choose("class_level", "Which folders are the classes?", answers, taken)
        pairs = {place.folders[:2] for place in places.values() if len(place.folders) > 1}
        uses = Counter(inner for _, inner in pairs if not is_container(inner))
        shared = sorted(name for name, count in uses.items() if count > 1)
        chosen = self._level or self._gathering.options.group_by_subfolder
        if shared and not chosen:
            holding = (level for level, own in names.items() if class_name(shared[0]) in own)
            deeper = min((level for level in holding if level > taken), default=taken + 1)
            self._gathering.assume(
                f"The classes are {listed(sorted({outer for outer, _ in pairs}))}, though several "
                f"have the folders {listed(shared)}. If those are the classes, "
                f"add --class-level {deeper}."
            )


def _fork(trails: set[Trail]) -> int | None:
    """The first depth at which `trails` have different folders."""
    for depth in range(max(map(len, trails), default=0)):
        if len({trail[depth] for trail in trails if len(trail) > depth}) > 1:
            return depth
    return None
