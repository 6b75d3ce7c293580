"""Knowing a picture's format by its name or its first bytes, also where we cannot read it."""

from typing import NamedTuple


class ImageFormat(NamedTuple):
    name: str
    suffixes: str
    signatures: tuple[bytes, ...] = ()
    advice: str = "export it as TIFF"


#: Pillow knows more, but some of those run external programs. The commonest come first, because
#: reaching TIFF loads all of its plug-ins.
PILLOW_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000", "TGA")
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
#: How many bytes tell a format.
START_BYTES = 132

CAMERA_RAW = ImageFormat(
    "camera raw",
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .fff .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef "
    ".raf .raw .rw2 .rwl .sr2 .srf .srw .x3f",
    (b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILMCCD-RAW", b"\0\0\0\x18ftypcrx ", b"FOVb"),
    "export it as JPEG or TIFF",
)
WHOLE_SLIDE = ImageFormat(
    "whole-slide",
    ".svs .ndpi .scn .bif .mrxs .vms .vmu .svslide .isyntax",
    advice="export regions of it as TIFF",
)
_UNSUPPORTED = (
    CAMERA_RAW,
    WHOLE_SLIDE,
    ImageFormat("Zeiss microscope", ".czi .zvi", (b"ZISRAWFILE",)),
    ImageFormat("Nikon ND2", ".nd2", (b"\xda\xce\xbe\x0a",)),
    ImageFormat("Leica microscope", ".lif .lof .xlef"),
    ImageFormat("Olympus microscope", ".oib .oif .oir .vsi .ets"),
    ImageFormat("Imaris", ".ims"),
    ImageFormat("DeltaVision", ".dv .r3d"),
    ImageFormat("electron microscope", ".dm3 .dm4 .mrc .mrcs .emd .ser"),
    ImageFormat("medical volume", ".nii .nrrd .mha .mhd .mgz", (b"NRRD000",)),
    ImageFormat("FITS", ".fits .fit .fts", (b"SIMPLE  =",)),
    ImageFormat("JPEG XL", ".jxl", (b"\xff\x0a", b"\0\0\0\x0cJXL "), "export it as JPEG or PNG"),
    ImageFormat("JPEG XR", ".jxr .wdp", (b"II\xbc\x01",)),
    ImageFormat("high dynamic range", ".exr .hdr", (b"v/1\x01", b"#?RADIANCE")),
    ImageFormat("layered image", ".psd .psb .xcf", (b"8BPS", b"gimp xcf"), "export it as PNG"),
)
_BY_SUFFIX = {suffix: each for each in _UNSUPPORTED for suffix in each.suffixes.split()}
_SIGNATURES = (
    *(b"\xff\xd8\xff", b"\x89PNG", b"GIF8", *TIFF_SIGNATURES),
    *(signature for each in _UNSUPPORTED for signature in each.signatures if len(signature) > 3),
)


def unsupported(kind: ImageFormat) -> str:
    """The reason that users are given."""
    return f"{kind.name} files cannot be read: {kind.advice}"


def unsupported_by_name(name: str) -> ImageFormat | None:
    stem, _, suffix = name.lower().rpartition(".")
    if suffix == "gz" and stem.endswith(".nii"):
        suffix = "nii"
    return _BY_SUFFIX.get(f".{suffix}") if stem else None


def unsupported_by_start(contents: bytes) -> ImageFormat | None:
    return next((each for each in _UNSUPPORTED if contents.startswith(each.signatures)), None)


def is_dicom(contents: bytes) -> bool:
    return contents[128:START_BYTES] == b"DICM"


def is_bare_dicom(contents: bytes) -> bool:
    """An old file has no preamble, and begins with an early element of group 2 or 8."""
    return contents[:4] in (b"\x02\0\0\0", b"\x08\0\0\0", b"\x08\0\x05\0", b"\x08\0\x08\0")


def starts_like_a_picture(start: bytes) -> bool:
    return start.startswith(_SIGNATURES) or is_dicom(start)
