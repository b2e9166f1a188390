"""What a model has learnt about one viewer."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from . import _engine
from ._errors import GazeprintError
from ._given import File


class Profile:
    """The same file that the command and the site use. Printing it shows how the viewer differs."""

    def __init__(self, text: str | bytes, *, _is_whole: bool = True) -> None:
        """From the JSON of any released version."""
        self._json, seconds, self._lines = _engine.describe_profile(
            text.encode() if isinstance(text, str) else text
        )
        self._is_whole = _is_whole
        self.subject: str | int = json.loads(self._json)["subject"]
        self.seconds: float = seconds
        """The viewing time that it predicts for, unless it is given another."""

    @classmethod
    def load(cls, file: File) -> Profile:
        try:
            return cls(Path(file).read_bytes())
        except GazeprintError as error:
            raise GazeprintError(f"{file}: {error}") from None

    def save(self, file: File) -> None:
        """It never replaces another viewer's profile."""
        _engine.save_profile(self._json, self._is_whole, os.fspath(file))

    def to_json(self) -> str:
        return self._json

    def __repr__(self) -> str:
        return "\n".join(
            [f"Profile of viewer {self.subject}", *(f"  {label:20}{line}" for label, line in self._lines)]
        )


Viewer: TypeAlias = Profile | File
Viewers: TypeAlias = Viewer | Iterable[Viewer] | Mapping[str | int, Profile] | None
"""Profiles, their files or a folder of them. `None` is the average viewer."""


def profiles_of(viewers: Viewers) -> list[str]:
    if viewers is None:
        return []
    if isinstance(viewers, Profile):
        return [viewers.to_json()]
    if isinstance(viewers, str | os.PathLike):
        return _engine.read_profiles(os.fspath(viewers))
    each = list(viewers.values() if isinstance(viewers, Mapping) else viewers)
    if not each:
        raise GazeprintError("there are no profiles among the viewers; give None for the average viewer")
    return [profile for viewer in each for profile in profiles_of(viewer)]
