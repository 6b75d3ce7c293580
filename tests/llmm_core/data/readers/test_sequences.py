from collections import defaultdict

import pytest

from llmm_core.data.opening import open_data

THREES = [[0, 1, 2], [3, 4, 5], [6, 7, 8]]


@pytest.fixture
def together(touch):
    """The numbers of the images of each group, given a table's further columns."""
    root = touch(*(f"{number + 5}.png" for number in range(9)))

    def read(columns, order=range(9), labels=("label", "cat")):
        cells = [column.split(",") for column in columns.values()]
        rows = [[f"{at + 5}.png", labels[1], *(own[at] for own in cells)] for at in order]
        lines = map(",".join, [["file", labels[0], *columns], *rows])
        (root / "t.csv").write_text("\n".join(lines))
        groups = defaultdict(set)
        for sample in open_data(root / "t.csv").train.samples:
            if sample.group:
                groups[sample.group].add(int(sample.source.stem) - 5)
        return sorted(map(sorted, groups.values()))

    return read


@pytest.mark.parametrize(
    "heading", ["sequence", "seq_id", "Sequence ID", "burst", "eventID", "event", "video"]
)
@pytest.mark.parametrize("cells", ["a,a,a,b,B,b,c,c,c", "0,0,0,1,1.0,1,2,2,2"])
@pytest.mark.parametrize("labels", [("label", "cat"), ("cat", "1")])
def test_a_sequence_is_a_group(together, heading, cells, labels):
    assert together({heading: cells}, [4, 0, 8, 1, 5, 7, 2, 6, 3], labels) == THREES


@pytest.mark.parametrize("order", [range(9), [0, 3, 6, 1, 4, 7, 2, 5, 8]])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1,2,3,1,2,3,1,2,3", THREES),
        (",".join(["1 of 3,2 of 3,3 of 3"] * 3), THREES),
        ("0,0,1,2,3,0,1,0,1", [[0], [1, 2, 3, 4], [5, 6], [7, 8]]),
    ],
)
def test_frame_numbers_give_their_bursts(together, cells, expected, order):
    assert together({"sequence": cells}, order) == expected


def test_an_id_goes_before_a_frame_number(together):
    assert together({"sequence": "1,2,1,2,1,2,1,2,1", "seq_id": "a,a,a,b,b,b,c,c,c"}) == THREES


def test_groups_and_sequences_both_hold(together):
    columns = {"group": "p,p,q,q,r,,,s,", "seq_id": "a,b,b,c,d,d,e,,e"}
    assert together(columns) == [[0, 1, 2, 3], [4, 5], [6, 8], [7]]


def test_each_camera_may_count_its_own_sequences(together):
    assert together({"group": "p,p,p,q,q,q,r,r,r", "event": "1,1,2,1,2,2,1,1,1"}) == THREES


@pytest.mark.parametrize("cells", ["yes,no,no,no,yes,no,no,no,no", "a,a,a,a,a,a,a,a,a", "NA," * 9])
def test_what_names_no_sequence_makes_no_group(together, cells):
    assert together({"video": cells}) == []


def test_a_tag_may_be_called_event(touch):
    root = touch("a.png", "b.png")
    (root / "t.csv").write_text("file,event,sky\na.png,1,0\nb.png,1,1")
    assert open_data(root / "t.csv").train.truth().tolist() == [[1, 0], [1, 1]]
