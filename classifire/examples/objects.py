"""The three kinds of object of the synthetic example. No two drawings are alike."""

import numpy as np
from numpy.random import Generator

from classifire.examples.sprite import Sprite, oval, rounded

_PAINTS = (
    (226, 52, 48), (245, 140, 30), (250, 205, 45), (50, 175, 95),
    (30, 175, 200), (45, 105, 225), (150, 80, 205), (238, 90, 150),
)  # fmt: skip
_SKINS = ((255, 219, 190), (243, 196, 158), (224, 170, 122), (190, 132, 90), (150, 100, 68))
_HAIRS = ((48, 38, 38), (92, 58, 36), (150, 92, 44), (222, 180, 96), (178, 72, 36), (190, 190, 196))
_IRISES = ((70, 120, 180), (80, 125, 80), (100, 62, 34))
_INK, _WHITE, _STEEL = (26, 24, 30), (250, 250, 250), (205, 210, 218)


def face(sprite: Sprite, random: Generator) -> None:
    skin, hair, iris = (random.choice(each) for each in (_SKINS, _HAIRS, _IRISES))
    wide, jaw, parting = random.uniform((0.5, 0.36, -0.3), (0.58, 0.5, 0.3))
    hair_end = random.choice([0.05, 0.1, 0.5, 0.8])
    crown = [(-wide - 0.2, -0.45), (-0.45, -0.98), (0.45, -0.98), (wide + 0.2, -0.45)]
    ends = [(wide + 0.04 + hair_end / 4, hair_end), (-wide - 0.04 - hair_end / 4, hair_end)]
    sprite.body(rounded(crown + ends), hair, 0.2)
    shoulders = [(-0.74, 1), (-0.74, 1), (-0.62, 0.72), (0, 0.62), (0.62, 0.72), (0.74, 1)]
    sprite.body(rounded([*shoulders, (0.74, 1)]), random.choice(_PAINTS), 0.15)
    sprite.fill(
        rounded([(-0.19, 0.3), (0.19, 0.3), (0.23, 0.8), (0, 0.9), (-0.23, 0.8)]), skin * 0.74
    )
    for side in (-1, 1):
        sprite.fill(oval((side * wide, -0.03), 0.085, 0.135), skin * 0.85)
        sprite.fill(oval((side * (wide + 0.015), -0.03), 0.035, 0.075), skin * 0.68)
    half = [(wide, -0.8), (wide + 0.02, 0), (jaw, 0.48), (0.14, 0.68)]
    sprite.body(rounded(half + [(-x, y) for x, y in half[::-1]]), skin, 0.2)
    for side in (-1, 1):
        edge = side * (wide + 0.07)
        lock = [(parting, -0.62), (parting, -0.62), (edge * 0.8, -0.5), (edge * 0.97, -0.12)]
        back = [(edge * 1.12, -0.5), (edge * 0.65, -0.9), (parting - side * 0.25, -0.9)]
        sprite.body(rounded([*lock, lock[-1], *back]), hair, 0.08)
    apart, opening, gaze, brow = random.uniform(
        (0.21, 0.06, -0.03, -0.03), (0.25, 0.085, 0.03, 0.03)
    )
    glasses = random.random() < 0.2
    for side in (-1, 1):
        x = side * apart
        eye = oval((x, -0.1), 0.12, opening)
        sprite.fill(eye, _WHITE)
        sprite.fill(oval((x + gaze, -0.1), 0.058), iris)
        sprite.fill(oval((x + gaze, -0.1), 0.032), _INK)
        sprite.fill(oval((x + gaze - 0.02, -0.122), 0.01), _WHITE)
        sprite.stroke(eye[len(eye) // 2 :], _INK, 0.02)
        arch = [(x - side * 0.12, -0.27 + brow), (x + side * 0.03, -0.34), (x + side * 0.15, -0.26)]
        sprite.stroke(rounded(arch, closed=False), hair * 0.55, 0.04)
        if glasses:
            sprite.stroke(oval((x, -0.08), apart - 0.04, 0.15), _INK, 0.018, closed=True)
            sprite.stroke([(0, -0.12), (side * 0.04, -0.11)], _INK, 0.018)
    nose = [(-0.085, 0.13), (-0.05, 0.17), (0, 0.2), (0.05, 0.17), (0.085, 0.13)]
    sprite.stroke(rounded(nose, closed=False), skin * 0.55, 0.025)
    smile, gape = random.uniform((0.16, 0.06), (0.22, 0.15))
    left, right = (-smile, 0.31), (smile, 0.31)
    below = [(smile * 0.6, 0.35 + gape), (-smile * 0.6, 0.35 + gape)]
    mouth = rounded([left, left, (0, 0.36), right, right, *below])
    sprite.fill(mouth, (96, 26, 36))
    sprite.fill(np.minimum(mouth, (1, 0.41)), _WHITE)
    sprite.stroke(mouth, skin * (0.62, 0.42, 0.42), 0.014, closed=True)


def bicycle(sprite: Sprite, random: Generator) -> None:
    paint = random.choice(_PAINTS)
    radius, seat_height, drop = random.uniform((0.35, 0.3, 0), (0.41, 0.38, 0.22))
    rear, front, crank = np.array([(-0.6, 0.25), (0.6, 0.25), (-0.08, 0.29)])
    seat, head = np.array([(-0.27, -seat_height), (0.39, -0.37)])
    for hub in (rear, front):
        rim = oval(hub, radius - 0.04)
        sprite.stroke(np.stack([rim[:20:3], rim[20::3]], 1), _STEEL, 0.006)
        sprite.stroke(oval(hub, radius), _INK, 0.065, closed=True)
        sprite.stroke(rim, _STEEL, 0.018, closed=True)
    chain = [
        rear - (0, 0.04),
        crank - (0, 0.1),
        crank + np.array([0, 0.1]),
        rear + np.array([0, 0.04]),
    ]
    sprite.stroke(chain, _INK, 0.012)
    saddle, stem = seat + np.array([-0.04, -0.14]), head + np.array([-0.04, -0.16])
    sprite.tube([(seat, saddle), (head, stem)], _STEEL, 0.035)
    sprite.tube([(rear, seat), (rear, crank), (head, front)], paint, 0.045)
    top_tube = seat + (crank - seat) * (0.08 + 2 * drop * (drop > 0.14)), head
    sprite.tube([(crank, seat), top_tube, (crank, head + (front - head) * 0.17)], paint, 0.06)
    cushion = np.array([(-0.17, -0.08), (0, -0.04), (0.2, -0.04), (0.18, 0.02), (-0.14, 0.04)])
    sprite.body(rounded(saddle + cushion), random.choice(_HAIRS[:3]), 0.04)
    racing = [(0, 0), (0.22, -0.04), (0.24, 0.16), (0.08, 0.17)]
    bar = racing if drop < 0.11 else [(0, 0), (0.1, -0.07), (-0.04, -0.12), (-0.17, -0.09)]
    sprite.tube(rounded(stem + np.array(bar), closed=False), (60, 60, 66), 0.042)
    sprite.fill(oval(crank, 0.1), _STEEL)
    sprite.fill(oval(crank, 0.065), (70, 72, 80))
    pedal = random.choice(oval(crank, 0.19))
    sprite.tube([crank, pedal], _STEEL, 0.03)
    sprite.stroke(pedal + np.array([(-0.05, 0), (0.05, 0)]), _INK, 0.035)
    for hub in (rear, front):
        sprite.fill(oval(hub, 0.035), _STEEL)


def aeroplane(sprite: Sprite, random: Generator) -> None:
    paint = random.choice(_PAINTS)
    hull = random.uniform(225, 250) * np.array([0.98, 0.99, 1.02])
    girth, fin, sweep, span = random.uniform((0.13, 0.48, 0.25, 0.5), (0.17, 0.62, 0.5, 0.68))

    def wing(root: float, chord: float, y: float, back: float, tip: float) -> np.ndarray:
        front, end = (root + chord, y), root - back
        corners = [(root, y), front, (end + chord * 0.3, tip), (end, tip)]
        return rounded(np.repeat(corners, 3, 0))

    sprite.body(wing(-0.12, 0.38, -0.05, sweep * 0.5, -span * 0.8), hull * 0.78, 0.06)
    sprite.body(wing(-0.88, 0.4, -0.06, 0.12, -fin), paint, 0.07)
    sprite.fill(oval((-0.82, -0.06 - fin * 0.42), 0.055), _WHITE)
    top = [(-1, -0.11), (-1, -0.11), (-0.6, -girth), (0.5, -girth), (0.78, -girth), (0.9, -0.04)]
    belly = [(1.04, 0.03), (0.92, girth), (0.5, girth), (-0.4, girth), (-0.7, 0.06), (-1, -0.05)]
    sprite.body(rounded(top + belly), hull, 0.11)
    stripe = [(-0.7, 0.0), (-0.4, 0.05), (0.5, 0.05), (0.93, 0.06)]
    sprite.stroke(rounded(stripe, closed=False), paint, 0.03)
    for x in np.arange(0.6, -0.56, -random.uniform(0.085, 0.11)):
        sprite.fill(oval((x, -0.04), 0.022, 0.03), (28, 44, 74))
    sprite.fill([(0.72, -0.085), (0.82, -0.08), (0.89, -0.025), (0.72, -0.025)], (28, 44, 74))
    sprite.body(wing(-0.9, 0.22, -0.05, 0.12, 0.2), hull * 0.9, 0.04)
    for along in (0.3, 0.62)[: random.integers(1, 3)]:
        x, y = 0.3 - (sweep + 0.32) * along, 0.1 + (span - 0.09) * along
        pod = [
            (x - 0.14, y - 0.04),
            (x + 0.17, y - 0.085),
            (x + 0.17, y + 0.085),
            (x - 0.14, y + 0.05),
        ]
        sprite.body(rounded(np.repeat(pod, 2, 0)), paint, 0.05)
        sprite.fill(oval((x + 0.16, y), 0.022, 0.058), _INK)
    sprite.body(wing(-0.18, 0.46, 0.09, sweep, span), hull * 0.92, 0.06)


#: By class name.
DRAWINGS = {"aeroplane": aeroplane, "bicycle": bicycle, "face": face}
