import shutil
from dataclasses import replace
from itertools import count, islice

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance, ImageOps
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from llmm_core.cache import Cache
from llmm_core.data.audit.copies import links
from llmm_core.data.audit.copies.components import joined
from llmm_core.data.audit.duplicates import Copies, Likeness, copies_in, find_copies
from llmm_core.data.audit.fingerprint import take_thumbnail
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Facts, Sample
from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.exif import Shot
from llmm_core.data.images.finding import find_images
from llmm_core.data.opening import open_data
from llmm_core.progress import finish

NAMES = count()


def facts(images):
    return [
        Facts(f"{next(NAMES):06}", *each.size, False, thumbnail=take_thumbnail(read_image(each))[0])
        for each in images
    ]


def groups_and_families(families):
    """What is found, and what should be."""
    ends = np.cumsum([len(family) for family in families])
    expected = [list(range(end - len(f), end)) for end, f in zip(ends, families, strict=True)]
    found = find_copies(facts(image for family in families for image in family)).groups
    return found, [group for group in expected if len(group) > 1]


def noisy(image, sigma, random):
    pixels = np.asarray(image)
    return Image.fromarray(
        (pixels + random.normal(0, sigma, pixels.shape)).clip(0, 255).astype("u1")
    )


def cropped(image, share, random):
    size = share * np.array(image.size)
    corner = random.random(2) * (image.size - size)
    return image.crop((*corner, *(corner + size)))


def turned(image, degrees, border):
    turn = cv2.getRotationMatrix2D((image.width / 2, image.height / 2), degrees, 1)
    return Image.fromarray(cv2.warpAffine(np.asarray(image), turn, image.size, borderMode=border))


def augmented(image, random):
    image = image.resize((160, 160)).transpose(int(random.integers(7)))
    image = cropped(image, random.uniform(0.8, 1), random)
    border = (cv2.BORDER_CONSTANT, cv2.BORDER_REFLECT)[random.integers(2)]
    image = turned(image, random.uniform(-15, 15), border)
    return noisy(ImageEnhance.Brightness(image).enhance(random.uniform(0.75, 1.25)), 6, random)


def panned(image, frames, step):
    return [image.crop((at * step, 0, at * step + 128, 96)) for at in range(frames)]


CHANGES = {
    "mirrored": lambda image, _: ImageOps.mirror(image),
    "upside down": lambda image, _: ImageOps.flip(image),
    "quarter turn": lambda image, _: image.rotate(90, expand=True),
    "black corners": lambda image, _: image.rotate(7),
    "mirrored corners": lambda image, _: turned(image, -12, cv2.BORDER_REFLECT),
    "cropped": lambda image, random: cropped(image, 0.8, random),
    "stretched": lambda image, _: image.resize((100, 100)),
    "noisy": lambda image, random: noisy(image, 15, random),
    "all at once": augmented,
}


@pytest.fixture(scope="module")
def picture():
    """picture(seed, size): blobs of every size, as a photograph has, however large it is."""

    def make(seed, size=(192, 144)):
        random, pixels = np.random.default_rng(seed), 0
        for cell in (48, 24, 12, 6):
            shape = (size[1] // cell + 1, size[0] // cell + 1)
            coarse = random.normal(0, 5 * cell**0.5, (*shape, 1)) + random.normal(0, 8, (*shape, 3))
            pixels = pixels + cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
        return Image.fromarray((pixels + 120).clip(0, 255).astype(np.uint8))

    return make


def test_saved_copies_are_found_among_other_pictures(tmp_path, photo, cache):
    image = photo(size=(403, 301))
    image.save(tmp_path / "a0.png")
    shutil.copy(tmp_path / "a0.png", tmp_path / "a1.png")
    image.save(tmp_path / "a2.jpg", quality=30)
    image.resize((100, 75)).save(tmp_path / "a3.jpg")
    ImageEnhance.Brightness(image).enhance(1.3).save(tmp_path / "a4.jpg")
    image.convert("L").save(tmp_path / "a5.png")
    for seed in range(1, 20):
        photo(seed).save(tmp_path / f"b{seed}.png")
    assert copies_in(finish(scan(open_data(tmp_path).train, cache))).groups == [list(range(6))]


@pytest.mark.parametrize("change", CHANGES)
def test_changed_copies_stay_with_their_picture_and_no_other(picture, change):
    random = np.random.default_rng(0)
    families = [[image, CHANGES[change](image, random)] for image in map(picture, range(20))]
    found, expected = groups_and_families(families)
    assert found == expected


def test_many_copies_of_each_picture_are_one_group(picture):
    random = np.random.default_rng(0)
    families = [[augmented(picture(seed), random) for _ in range(25)] for seed in range(6)]
    found, expected = groups_and_families(families)
    assert found == expected


@pytest.mark.parametrize(("frames", "step"), [(40, 1), (30, 6), (6, 30)])
def test_the_frames_of_each_pan_are_one_group(picture, frames, step):
    videos = [panned(picture(seed, (320, 96)), frames, step) for seed in range(6)]
    found, expected = groups_and_families(videos)
    assert found == expected


def test_one_long_pan_is_cut_into_stretches(picture):
    copies = find_copies(facts(panned(picture(0, (1328, 96)), 150, 8)))
    assert copies.count(Likeness.CUT) == 150
    assert 7 <= len(set(copies.first)) <= 20 and max(map(len, copies.groups)) <= 30


def visited(background, subject, random):
    image = background.copy()
    image.paste(subject.resize((36, 30)), tuple(random.integers(20, (130, 90)).tolist()))
    return noisy(image, 3, random)


def test_a_background_joins_a_few_pictures_but_not_all_of_a_fixed_camera(picture):
    random = np.random.default_rng(0)
    sites = [[visited(picture(n), picture(99 + n), random) for _ in range(4)] for n in range(10)]
    found, expected = groups_and_families(sites)
    assert found == expected
    copies = find_copies(facts(visited(picture(0), picture(n), random) for n in range(1, 41)))
    assert not copies.groups and copies.count(Likeness.LOOK_ALIKE) == 40


def test_the_video_of_a_standing_camera_stays_together_where_something_moves(picture):
    random, subject, videos = np.random.default_rng(0), picture(99).resize((30, 30)), []
    for seed in range(5):
        videos.append([])
        for x in [20] * 10 + list(range(24, 120, 4)) + [120] * 10:
            frame = picture(seed)
            frame.paste(subject, (x, 60))
            videos[-1].append(noisy(frame, 2, random))
    found, expected = groups_and_families(videos)
    assert found == expected


def test_bursts_that_share_empty_frames_do_not_swallow_the_data(picture):
    random, site = np.random.default_rng(0), picture(0)
    images = [
        visited(site, picture(at), random) if at % 3 else noisy(site, 2, random) for at in range(90)
    ]
    shots = [Shot("trap", 600 * (at // 3) + at % 3) for at in range(90)]
    first = find_copies(
        [replace(f, shot=s) for f, s in zip(facts(images), shots, strict=True)]
    ).first
    assert (first[::3] == first.reshape(30, 3).T).all() and np.bincount(first).max() <= 18


def test_no_alarm_on_flat_noisy_or_recoloured_pictures():
    random, images = np.random.default_rng(0), []
    for at, colour in enumerate(["red", "green", "blue"]):
        disc = Image.new("RGB", (64, 64), "white")
        ImageDraw.Draw(disc).ellipse((16, 16, 48, 48), colour)
        noise = Image.fromarray(random.integers(0, 256, (64, 64), np.uint8))
        images += [Image.new("L", (64, 64), 100 * at), noise, disc]
    for some in (images, images[::3], images[2:6:3], images[:1], []):
        assert find_copies(facts(some)).groups == []


@pytest.mark.parametrize("kind", ["crosses", "rings", "stripes"])
def test_drawn_shapes_are_different_pictures(draw_shape, kind):
    random = np.random.default_rng(0)
    assert not find_copies(
        facts(Image.fromarray(draw_shape(kind, random)) for _ in range(60))
    ).groups


@pytest.mark.parametrize("varied", [False, True])
@pytest.mark.parametrize("total", [12, 100])
def test_left_and_right_arrows_are_different_pictures(varied, total):
    random, images = np.random.default_rng(0), []
    outline = np.array([(-30, -6), (5, -6), (5, -18), (30, 0), (5, 18), (5, 6), (-30, 6)])
    for at in range(total):
        image = Image.new("L", (128, 128), int(random.integers(150, 256)) if varied else 255)
        points = outline * ((-1) ** at, 1) + random.integers(35, 93, 2)
        ImageDraw.Draw(image).polygon(points.ravel().tolist(), 0)
        images.append(noisy(image, 4 * varied, random))
    groups = find_copies(facts(images)).groups
    assert sum(map(len, groups)) <= total / 20
    assert all(len({at % 2 for at in group}) == 1 for group in groups)


def test_parts_under_a_fixed_camera_are_not_one_picture(photo):
    random = np.random.default_rng(0)
    images = [noisy(photo(), 6, random) for _ in range(30)]
    copies = find_copies(facts([*images, images[-1]]))
    assert (copies.groups, copies.count(Likeness.LOOK_ALIKE)) == ([[29, 30]], 31)


def test_large_sets_are_searched_with_a_few_comparisons_an_image(picture, monkeypatch):
    compared, compare = [], links.compare
    monkeypatch.setattr(links, "compare", lambda *a: compared.append(len(a[2])) or compare(*a))
    random = np.random.default_rng(0)
    originals = [picture(seed, (96, 96)) for seed in range(2500)]
    copies = [cropped(ImageOps.mirror(image), 0.9, random) for image in originals[:100]]
    assert find_copies(facts(originals + copies)).groups == [[at, 2500 + at] for at in range(100)]
    assert sum(compared) < 2 * 2600


def test_the_order_of_the_images_does_not_matter(picture):
    random = np.random.default_rng(0)
    known = facts(augmented(picture(at // 3), random) for at in range(30))
    order = random.permutation(30)
    shuffled = find_copies([known[at] for at in order])
    assert shuffled.first.tolist() == find_copies(known).subset(order).first.tolist()


def test_a_subset_keeps_links_through_images_that_are_left_out():
    copies = Copies(np.array([0, 1, 0, 1, 0]), np.arange(5)).subset([4, 3, 2])
    assert (copies.first.tolist(), copies.marks.tolist()) == ([0, 1, 0], [4, 3, 2])


def test_a_projects_missing_images_are_known_by_their_digests(picture):
    missing = [Facts(digest, 9, 9, False) for digest in "aba"]
    assert find_copies([*missing, *facts([picture(0)] * 2)]).groups == [[0, 2], [3, 4]]


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=40))
def test_joining_agrees_with_scipy(links):
    pairs = np.array(links, np.intp).reshape(-1, 2)
    _, parts = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (30, 30)), False)
    assert joined(np.arange(30), pairs).tolist() == [list(parts).index(part) for part in parts]


@pytest.mark.parametrize("folder", ["mvtec/screw", "mvtec/bottle", "cracks", "ants-bees"])
def test_different_real_objects_are_not_duplicates(public_data, folder):
    files = [file for file in find_images([public_data / folder]) if file.suffix == ".jpg"]
    data = finish(scan(Dataset(tuple(Sample(f, ()) for f in files), ()), Cache(gigabytes=0)))
    assert len(data) > 200 and sum(map(len, copies_in(data).groups)) <= 0.02 * len(data)


def test_a_real_video_falls_into_stretches_of_time(public_data):
    video = cv2.VideoCapture(str(public_data / "bottles.mp4"))
    frames = (video.read()[1] for _ in range(1185))
    first = find_copies(facts(map(Image.fromarray, islice(frames, 0, None, 5)))).first
    assert np.mean(first[1:] == first[:-1]) > 0.85 and np.bincount(first).max() < len(first) / 2


def test_augmented_real_photos_stay_together(public_data):
    random = np.random.default_rng(1)
    files = sorted((public_data / "ants-bees").rglob("*.jpg"))[2::4]
    photos = [Image.open(file).convert("RGB") for file in files]
    found, expected = groups_and_families([[augmented(p, random) for _ in "abc"] for p in photos])
    assert all(group[-1] // 3 == group[0] // 3 for group in found)
    assert sum(group in found for group in expected) >= 0.95 * len(expected)
