"""What becomes of the files and pictures that are dropped on the window or pasted into it."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from classifire.views.commands import Commands
from classifire.workspace.documents.opening import EXAMPLE_NAME
from classifire.workspace.project.own_files import Pasted
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tab
from llmm_core.data.images.finding import IMAGE_SUFFIXES, is_video, list_folder
from llmm_core.data.names import is_container, role_in
from llmm_core.data.readers.formats import has_annotations


def paste(session: Session) -> None:
    receive(session, QApplication.clipboard().mimeData() or QMimeData())


def receive(
    session: Session, data: QMimeData, on_list: bool = False, group: str | None = None
) -> None:
    """`group` is the heading under which it was dropped, if that was in the list of images."""
    workspace, documents = session.workspace, session.documents
    paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
    # Whoever selects all that is in a folder also gets its notes and the system's files.
    folders = [path for path in paths if path.is_dir()]
    images = [p for p in paths if p.suffix.lower() in IMAGE_SUFFIXES and p not in folders]
    plain = bool(folders) and all(map(_is_plain, folders))
    catalogue = workspace.catalogue if on_list else None
    own = workspace.project.name != EXAMPLE_NAME
    sorting = own and session.navigation.tab is Tab.SORT and session.sorter.sortable
    if not paths:
        _receive_picture(session, data)
    elif all(map(is_video, paths)):
        Commands(session).classify(paths)
    elif sorting and (plain and not folders[1:] if folders else images):
        session.sorter.add(folders + images)
    elif catalogue and plain:
        documents.add_images(folders, None)
    elif catalogue and images and group in catalogue.classes:
        documents.add_images(images, group)
    elif (
        workspace.result
        and folders
        and (session.navigation.tab is Tab.CLASSIFY or (plain and not folders[1:]))
    ):
        Commands(session).classify(folders + images)
    elif folders[1:] and not all(role_in(f.name) or is_container(f.name) for f in folders):
        documents.open_classes(folders)
    elif images:
        Commands(session).classify(folders + images)
    else:
        # `train` and `test`, or `images` and `labels`, are the parts of one data set.
        documents.open(folders[0].parent if folders[1:] else paths[0])


def _is_plain(folder: Path) -> bool:
    """Whether it has no labels, as it might have in subfolders, a table or annotations."""
    listing, subfolders = list_folder(folder)
    return not subfolders and not (listing.others and has_annotations(folder))


def _receive_picture(session: Session, data: QMimeData) -> None:
    from classifire.views.export import png_bytes

    if not data.hasImage():
        session.workspace.complain("There is no image or file to paste.")
        return
    image = QImage(data.imageData())
    session.documents.saves.submit(
        "paste",
        lambda: Pasted.of(png_bytes(image)),
        lambda pasted: Commands(session).classify([pasted]),
    )
