"""Which of two classes is the positive one: the thing looked for, such as a defect."""

import re
from collections.abc import Sequence

#: Words for the state in which there is nothing to find, and words for a find.
_USUAL = re.compile(
    r"good|ok|okay|fine|normal|nominal|healthy|benign|control|intact|clean|clear|fresh|safe|valid"
    r"|pass(ed)?|accept(ed|able)?|conforming|genuine|authentic|real|negatives?|neg|false|0"
    r"|backgrounds?|bg|clutter|empty|blank|none|nothing|absent|others?|rest"
)
_SOUGHT = re.compile(
    r"bad|ng|def|defect\w*|fault\w*|flaw\w*|damage\w*|broken|crack\w*|anomal\w*|fail\w*|reject\w*"
    r"|disease\w*|sick|infected|malignant|rotten|fake|positives?|pos|true|yes|1|present|objects?"
)
_NEGATIONS = frozenset({"no", "non", "not", "without", "free"})
#: Negations that are written as one word with what they deny: "nocrack", "abnormal", "NOK".
_PREFIXES = ("non", "not", "no", "un", "ab", "in")


def positive_class(classes: Sequence[str]) -> int:
    """The index of the one of two that is looked for. If the names do not tell, the second."""
    first, second = map(_words, classes)
    return int(_leaning(second, first) >= _leaning(first, second))


def usual_classes(classes: Sequence[str]) -> list[str]:
    """Those whose names say that there is nothing to find, such as "ok" and "no crack"."""
    return [name for name in classes if _leaning(_words(name), []) < 0]


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"\bnok\b", "not ok", spaced))


def _leaning(words: list[str], others: list[str]) -> int:
    """+1 for a name of something looked for, −1 for a name of its absence, else 0."""
    own = [part for word in words for part in _split_negation(word, others)]
    # Digits beside words only number the classes.
    own = [word for word in own if not word.isdecimal()] or own
    # What both names say, as in "clean part" and "clean part, scratched", tells nothing.
    denied = not _NEGATIONS.isdisjoint(set(own) - set(others))
    telling = own if denied else [word for word in own if word not in others]
    leaning = max(filter(None, map(_word_leaning, telling)), default=0)
    return (-leaning or -1) if denied else leaning


def _word_leaning(word: str) -> int:
    return 1 if _SOUGHT.fullmatch(word) else -1 if _USUAL.fullmatch(word) else 0


def _split_negation(word: str, others: list[str]) -> list[str]:
    for prefix in _PREFIXES:
        rest = word.removeprefix(prefix)
        if rest != word and (rest in others or _word_leaning(rest)):
            return ["not", rest]
    return [word]
