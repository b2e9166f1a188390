"""The functions that predict on pictures."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias, TypedDict, Unpack

import numpy as np
import numpy.typing as npt
import pandas as pd

from . import _engine
from ._errors import GazeprintError
from ._given import File, Picture, Table, bytes_of, check_names, frame, named
from ._profile import Viewer, Viewers, profiles_of
from ._results import Areas, Density, Forecast, Prediction

Pair: TypeAlias = tuple[float, float]
Fixations: TypeAlias = npt.ArrayLike | pd.DataFrame
"""Rows of x, y and milliseconds, or a table with `x`, `y` and `duration`."""


class Look(TypedDict, total=False):
    """Each is the command's flag of the same name."""

    seconds: float | None
    viewport: tuple[int, int] | Literal["whole"] | None
    target: str | None
    target_image: Picture | None
    model: File | None
    seed: int


def predict(
    picture: Picture,
    viewer: Viewers = None,
    *,
    decode: Literal["typical", "sample", "paper"] = "typical",
    samples: int = 1,
    start: Pair | None = None,
    **look: Unpack[Look],
) -> Prediction:
    """Scanpaths for each viewer: the most representative one, or with `decode="sample"` as they vary."""
    file = named(picture)
    text, labels = _engine.predict(file, _fields(viewer, look), start, decode, samples)
    table = frame(text)
    return Prediction(partial(_draw_scanpaths, file, table.copy(), labels, samples), table)


def density(
    picture: Picture,
    viewer: Viewers = None,
    *,
    window: Pair | None = None,
    start: Pair | None = None,
    **look: Unpack[Look],
) -> Density:
    """Where the viewers' fixations fall, within a `window` of seconds."""
    arguments = named(picture), _fields(viewer, look), start, window
    return Density(partial(_engine.draw_heatmap, *arguments), _array(*_engine.density(*arguments)))


class Viewing:
    """One viewer on one picture. It makes many forecasts far more quickly than `next` does."""

    def __init__(self, picture: Picture, viewer: Viewer | None = None, **look: Unpack[Look]) -> None:
        self._viewing = _engine.Viewing(named(picture), _fields(viewer, look))

    def next(self, after: Fixations = (), *, start: Pair | None = None) -> Forecast:
        """The fixation that follows those so far, which are without the starting one."""
        rows = np.asarray(after[["x", "y", "duration"]] if isinstance(after, pd.DataFrame) else after, float)
        if rows.size and rows.shape[1:] != (3,):
            raise GazeprintError(
                f"after: expected rows of x, y and milliseconds, not an array of {rows.shape}"
            )
        so_far = rows.reshape(-1, 3).tolist()
        array, text = self._viewing.forecast(so_far, start)
        found = json.loads(text)
        peaks = pd.DataFrame(found["peaks"], columns=["x", "y", "probability"])
        return Forecast(
            partial(self._viewing.draw, so_far, start),
            _array(*array),
            peaks,
            found["duration_ms"],
            found["stop"],
        )


def next(
    picture: Picture,
    after: Fixations = (),
    viewer: Viewer | None = None,
    *,
    start: Pair | None = None,
    **look: Unpack[Look],
) -> Forecast:
    """The fixation that follows those so far, which are without the starting one."""
    return Viewing(picture, viewer, **look).next(after, start=start)


def areas(
    pictures: Picture | Sequence[Picture] | Mapping[str, Picture],
    areas: File | Table,
    viewer: Viewers = None,
    *,
    population: Literal["prior"] | Viewers = None,
    **look: Unpack[Look],
) -> Areas:
    """The attention that rectangles get: `name`, `x`, `y`, `width`, `height` and, if they differ, `image`."""
    if isinstance(pictures, Mapping):
        files = [named(picture, str(name)) for name, picture in pictures.items()]
    elif isinstance(pictures, Sequence) and not isinstance(pictures, str | bytes):
        files = [named(picture) for picture in pictures]
    else:
        files = [named(pictures)]
    if not files or len(dict(files)) < len(files):
        raise GazeprintError(
            "give one picture or more, each with a name of its own, as in {'old': first, 'new': second}"
        )
    fields = {**_fields(viewer, look)}
    if population is not None:
        fields["population"] = [] if population == "prior" else profiles_of(population)
    text = Path(areas).read_bytes() if isinstance(areas, str | os.PathLike) else bytes_of(areas)
    tables, report = _engine.areas(files, text, fields)
    return Areas(report, *map(frame, tables))


def _fields(viewer: Viewers, look: Look) -> _engine.Fields:
    check_names(look, Look.__optional_keys__)
    viewport, image, model = look.get("viewport"), look.get("target_image"), look.get("model")
    return {
        "viewers": profiles_of(viewer),
        "population": None,
        "seconds": look.get("seconds"),
        "viewport": viewport if viewport is None or isinstance(viewport, str) else "{}x{}".format(*viewport),
        "target": look.get("target"),
        "target_image": None if image is None else named(image),
        "model": None if model is None else os.fspath(model),
        "seed": look.get("seed", 0),
    }


def _array(height: int, width: int, values: bytes) -> npt.NDArray[np.float32]:
    return np.frombuffer(values, "<f4").astype(np.float32).reshape(height, width)


def _draw_scanpaths(picture: _engine.Named, table: pd.DataFrame, labels: list[str], samples: int) -> str:
    draws = [draw[["x", "y", "duration"]].to_numpy().tolist() for _, draw in table.groupby("trial")]
    layers = [(label, draws[index * samples :][:samples]) for index, label in enumerate(labels)]
    return _engine.draw_scanpaths(picture, layers)
