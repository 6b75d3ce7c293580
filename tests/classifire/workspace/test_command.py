import sys

import pytest

from classifire.workspace.documents.command import as_command
from classifire.workspace.project import own_files


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\photos\été", r"C:\photos\été"),
        (r"C:\R&D", r'"C:\R&D"'),
        ("C:\\my photos\\", r'"C:\my photos\\"'),
        ("sizes=[12,17]", '"sizes=[12,17]"'),
        ('points=[{"kind":"sift"}]', r'"points=[{\"kind\":\"sift\"}]"'),
    ],
)
def test_a_word_stays_one_word_at_the_prompt_of_windows(monkeypatch, word, quoted):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        command = as_command(["classifire", word])
    assert command == f"classifire {quoted}"


def test_a_kept_file_is_written_again_only_if_it_was_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(own_files, "data_folder", tmp_path.joinpath)
    path = own_files.keep(b"rows", "labels", ".csv")
    first = path.stat().st_ino
    assert own_files.keep(b"rows", "labels", ".csv").stat().st_ino == first
    path.write_bytes(b"edited")
    assert own_files.keep(b"rows", "labels", ".csv").read_bytes() == b"rows"
