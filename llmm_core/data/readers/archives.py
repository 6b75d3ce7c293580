"""A zip of data, unpacked once into the user's cache folder."""

import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from llmm_core.atomic import replacing
from llmm_core.cache import stage_key
from llmm_core.data import limits
from llmm_core.data.names import folder_names
from llmm_core.errors import InputError
from llmm_core.user_folders import cache_folder

_IS_UTF_8 = 0x800


def unpacked(path: Path) -> Path:
    """The folder that has the contents of the zip at `path`. Nothing is written outside it."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [each for each in archive.infolist() if not each.is_dir()]
            names = [_name(path, member) for member in members]
            key = stage_key([(each.filename, each.CRC, each.file_size) for each in members])
            folder = cache_folder("unpacked") / key[:16] / folder_names([path.stem])[path.stem]
            missing = {
                folder / name: member
                for name, member in zip(names, members, strict=True)
                if not (folder / name).is_file()
            }
            _check_size(path, members, sum(each.file_size for each in missing.values()))
            folder.mkdir(parents=True, exist_ok=True)
            for target, member in missing.items():
                _extract(archive, member, target)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        cause = "it needs a password" if "password" in str(error) else error
        raise InputError(f"{path}: cannot be unpacked: {cause}") from None
    return folder


def _name(path: Path, member: zipfile.ZipInfo) -> PurePosixPath:
    text = member.filename
    if not member.flag_bits & _IS_UTF_8:
        # macOS writes UTF-8 without saying so.
        raw = text.encode("cp437", errors="replace")
        text = text if "\ufffd" in raw.decode(errors="replace") else raw.decode()
    name = PurePosixPath(text.replace("\\", "/"))
    if (
        name.is_absolute()
        or ".." in name.parts
        or any(PureWindowsPath(p).drive for p in name.parts)
    ):
        raise InputError(f"{path}: is refused, as {text!r} would be unpacked outside its folder")
    return name


def _check_size(path: Path, members: list[zipfile.ZipInfo], needed: int) -> None:
    """`zipfile` gives no more of a member than it declares, so the declared sizes bound it all."""
    size = sum(member.file_size for member in members)
    if size > limits.MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path}: unpacks to {size / 1e9:,.1f} GB; the limit is "
            f"{limits.MAX_UNPACKED_BYTES / 1e9:g} GB, so unpack it yourself"
        )
    if len(members) > limits.MAX_ARCHIVE_FILES:
        raise InputError(f"{path}: has more files than the limit of {limits.MAX_ARCHIVE_FILES:,}")
    home = cache_folder("unpacked")
    home.mkdir(parents=True, exist_ok=True)
    if 2 * needed > shutil.disk_usage(home).free:
        raise InputError(f"{path}: would take over half of the free space in {home}")


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    """A link becomes a plain file, so that nothing can be written through it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as source, replacing(target, durable=False) as file:
        shutil.copyfileobj(source, file)
