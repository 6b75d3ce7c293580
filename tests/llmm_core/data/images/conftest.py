import io
import struct

import numpy as np
import pytest
import tifffile


@pytest.fixture(scope="session")
def tiff():
    """tiff(values, **options): the bytes that tifffile writes."""

    def write(values, **options):
        tifffile.imwrite(file := io.BytesIO(), values, **options)
        return file.getvalue()

    return write


@pytest.fixture(scope="session")
def planes(photo):
    """planes(count): different grey pictures (count, 64, 96), each from 0 to 255."""

    def make(count):
        greys = np.array([photo(seed).convert("L") for seed in range(count)])
        greys[:, :2, :2], greys[:, -2:, -2:] = 0, 255
        return greys

    return make


@pytest.fixture(scope="session")
def profile():
    """profile(gamma, primaries): an ICC profile, of greys or with these columns of XYZ."""

    def numbers(*values):
        return b"".join(struct.pack(">i", round(value * 65536)) for value in values)

    def write(gamma, primaries=None):
        white = numbers(0.9642, 1, 0.8249)
        curve = b"curv\0\0\0\0" + struct.pack(">IHH", 1, round(gamma * 256), 0)
        tags = {b"wtpt": b"XYZ \0\0\0\0" + white}
        if primaries is None:
            tags[b"kTRC"] = curve
        else:
            for letter, column in zip((b"r", b"g", b"b"), primaries.T, strict=True):
                tags[letter + b"XYZ"] = b"XYZ \0\0\0\0" + numbers(*column)
                tags[letter + b"TRC"] = curve
        table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
        for name, data in tags.items():
            table += name + struct.pack(">II", start + len(body), len(data))
            body += data
        space = b"GRAY" if primaries is None else b"RGB "
        header = struct.pack(">I4xI", start + len(body), 0x02100000) + b"mntr" + space + b"XYZ "
        header = (header + bytes(12) + b"acsp").ljust(68, b"\0") + white
        return header.ljust(128, b"\0") + table + body

    return write
