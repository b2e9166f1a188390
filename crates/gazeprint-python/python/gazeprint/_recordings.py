"""The functions that take real gaze."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Literal, TypedDict, Unpack

import pandas as pd

from . import _engine
from ._given import File, Images, Recordings, check_names, content_of, frame, images_of
from ._profile import Profile, Viewers, profiles_of
from ._results import Study


class Reading(TypedDict, total=False):
    """Each overrides what a file says, as the command's flag of the same name does."""

    columns: Mapping[str, str]
    stimulus: str
    screen: tuple[int, int]
    fit: Literal["centre", "contain", "cover", "stretch", "top-left"] | tuple[float, float, float, float]
    units: Literal["pixels", "fractions", "percent", "height", "psychopy-norm"]
    origin: Literal["top-left", "bottom-left", "centre", "centre-down"]
    time_unit: Literal["s", "ms", "us", "ns"]
    duration_unit: Literal["s", "ms", "us", "ns"]
    eye: Literal["left", "right", "both"]
    jitter: float
    onset_message: str
    offset_message: str
    skip_missing: bool


class Settings(Reading, total=False):
    """The same for a recording's set-up, and the model."""

    seconds: float
    starting_fixation: bool
    webcam: Literal["good", "typical", "poor"]
    trust_tracker: bool
    targets: Images
    model: File


def read(recordings: Recordings, images: Images | None = None, **reading: Unpack[Reading]) -> pd.DataFrame:
    """A row for each fixation. With `images`, places are in their pixels."""
    pictures = None if images is None else images_of(images)
    return frame(_engine.read(content_of(recordings), pictures, _words(reading, Reading.__optional_keys__)))


def calibrate(
    recordings: Recordings, images: Images, *, subject: str | int | None = None, **settings: Unpack[Settings]
) -> Profile:
    """Learns one viewer. `subject` chooses among several."""
    text, is_whole = _engine.calibrate(
        _all(recordings, images, settings), None if subject is None else str(subject)
    )
    return Profile(text, _is_whole=is_whole)


def study(
    recordings: Recordings,
    images: Images,
    *,
    output: File | None = None,
    progress: Callable[[float], object] | None = None,
    **settings: Unpack[Settings],
) -> Study:
    """Learns every viewer and compares them. `output` gets the command's files, and `progress` the share that is done."""
    folder = None if output is None else os.fspath(output)
    made, tables, report = _engine.study(_all(recordings, images, settings), folder, progress)
    profiles = (Profile(text, _is_whole=is_whole) for text, is_whole in made)
    return Study(report, {profile.subject: profile for profile in profiles}, *map(frame, tables))


def likelihood(
    recordings: Recordings,
    images: Images,
    viewer: Viewers = None,
    *,
    each: bool = True,
    **settings: Unpack[Settings],
) -> pd.DataFrame:
    """Bits for each fixation under each profile or, without `each`, per fixation for each viewer under each."""
    return frame(_engine.likelihood(_all(recordings, images, settings), profiles_of(viewer), each))


def _all(recordings: Recordings, images: Images, settings: Settings) -> _engine.Fields:
    targets = settings.pop("targets", None)
    return {
        "gaze": content_of(recordings),
        "images": images_of(images),
        "targets": None if targets is None else images_of(targets),
        "settings": _words(settings, Settings.__optional_keys__),
    }


def _words(settings: Reading, known: frozenset[str]) -> _engine.Fields:
    check_names(settings, known)
    columns = [(role, str(title)) for role, title in (settings.pop("columns", None) or {}).items()]
    return {
        "columns": columns,
        "words": {name: _word(name, value) for name, value in settings.items() if value is not None},
    }


def _word(name: str, value: object) -> str:
    return (
        ("x" if name == "screen" else ",").join(map(str, value))
        if isinstance(value, tuple | list)
        else str(value)
    )
