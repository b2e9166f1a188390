"""Pictures and tables as people hold them, turned into the files that the engine reads."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
import numpy.typing as npt
import pandas as pd

from ._errors import GazeprintError

if TYPE_CHECKING:
    from PIL.Image import Image

    from . import _engine

File: TypeAlias = str | os.PathLike[str]
Picture: TypeAlias = Union[File, bytes, "Image", npt.NDArray[Any]]
"""A file, its bytes, a Pillow image, or an array of grey, RGB or RGBA: 8-bit, or floats from 0 to 1."""
Images: TypeAlias = File | Mapping[str, Picture]
"""A folder, or pictures by the names that the recordings give them."""
Table: TypeAlias = pd.DataFrame | Sequence[Mapping[str, object]]
Recordings: TypeAlias = File | Table
"""An export, a folder of them, a table of fixations or samples, or records with `X`, `Y` and `T`."""

_KINDS = {1: "GRAYSCALE", 2: "GRAYSCALE_ALPHA", 3: "RGB", 4: "RGB_ALPHA"}


def named(picture: Picture, name: str | None = None) -> _engine.Named:
    if isinstance(picture, str | os.PathLike):
        return name or Path(picture).name, os.path.abspath(picture)
    if isinstance(picture, bytes):
        return name or "picture", picture
    if isinstance(picture, np.ndarray):
        return name or "picture", _file_of(picture)
    if not hasattr(picture, "getexif"):
        raise TypeError(
            f"a picture is a path, bytes, a Pillow image or an array, not {type(picture).__name__}"
        )
    return _of_pillow(picture, name)


def _of_pillow(image: Image, name: str | None) -> _engine.Named:
    from PIL import Image, ImageOps

    # Draws and profiles are keyed on a file's bytes, so an unchanged image is its file.
    file = getattr(image, "filename", "")
    pixels = np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))
    if file and os.path.isfile(file):
        with Image.open(file) as stored:
            if np.array_equal(pixels, np.asarray(ImageOps.exif_transpose(stored).convert("RGBA"))):
                return named(file, name)
    # Pillow would clip deeper pixels to 8 bits.
    return named(np.asarray(image) if image.mode[0] in "IF" else pixels, name)


def _file_of(array: npt.NDArray[Any]) -> bytes:
    """In Netpbm's PAM format."""
    pixels = array[..., np.newaxis] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] not in _KINDS or not pixels.size:
        raise GazeprintError(
            f"a picture's array is (height, width) or (height, width, 3 or 4), not {array.shape}"
        )
    top = 1 if pixels.dtype.kind in "fb" else 65535 if pixels.dtype == np.uint16 else 255
    if not 0 <= pixels.min() <= pixels.max() <= top:
        raise GazeprintError(f"a picture's {array.dtype} values must be from 0 to {top}")
    if pixels.dtype != np.uint8:
        pixels = np.rint(pixels * (255 / top)).astype(np.uint8)
    height, width, depth = pixels.shape
    header = (
        f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {depth}\nMAXVAL 255\nTUPLTYPE {_KINDS[depth]}\nENDHDR\n"
    )
    return header.encode() + pixels.tobytes()


def images_of(images: Images) -> _engine.Images:
    if isinstance(images, Mapping):
        return [named(picture, str(name)) for name, picture in images.items()]
    return os.fspath(images)


def content_of(given: Recordings) -> _engine.Content:
    return os.fspath(given) if isinstance(given, str | os.PathLike) else bytes_of(given)


def bytes_of(table: Table) -> bytes:
    if isinstance(table, pd.DataFrame):
        if any(name is not None and name not in table.columns for name in table.index.names):
            table = table.reset_index()
        if not any(pd.api.types.is_list_like(cell) for cell in table.head(1).to_numpy().flat):
            return table.to_csv(index=False).encode()
        return table.to_json(orient="records", double_precision=15).encode()
    # Arrays and NumPy's numbers have `tolist`.
    return json.dumps(list(table), default=lambda value: value.tolist()).encode()


def check_names(arguments: Mapping[str, object], known: frozenset[str]) -> None:
    if unknown := sorted(arguments.keys() - known):
        raise TypeError(f"there is no argument {unknown[0]!r}; there are {', '.join(sorted(known))}")


def frame(table: str) -> pd.DataFrame:
    """From the engine's JSON list of titles and then rows."""
    titles, *rows = json.loads(table)
    # A column of only None would otherwise be no column of numbers.
    return pd.DataFrame([[np.nan if cell is None else cell for cell in row] for row in rows], columns=titles)
