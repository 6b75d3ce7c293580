"""Connected components, named by their first member. SciPy's take 0.2 s to import."""

import numpy as np


def joined(roots: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Each item's first fellow, given those before (`roots`) and further (pairs, 2) links."""
    roots = roots.copy()
    while len(pairs := roots[pairs][roots[pairs[:, 0]] != roots[pairs[:, 1]]]):
        np.minimum.at(roots, pairs.max(axis=1), pairs.min(axis=1))
        while (roots != (higher := roots[roots])).any():
            roots = higher
    return roots


def joined_up_to(size: int, count: int, pairs: np.ndarray) -> np.ndarray:
    """Which of the links, taken in order, join `count` items into parts of at most `size`."""
    members = {item: [item] for item in range(count)}
    taken = np.zeros(len(pairs), bool)
    for at, (one, other) in enumerate(pairs.tolist()):
        small, large = sorted((members[one], members[other]), key=len)
        if small is not large and len(small) + len(large) <= size:
            large += small
            members.update(dict.fromkeys(small, large))
        taken[at] = members[one] is members[other]
    return taken
