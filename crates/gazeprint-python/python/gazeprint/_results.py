"""Results, each of which draws itself in a notebook."""

from __future__ import annotations

import html
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt
import pandas as pd

from ._profile import Profile


@dataclass(frozen=True, eq=False)
class _Drawn:
    _draw: Callable[[], str] = field(repr=False)

    def svg(self) -> str:
        """The drawing, with its picture."""
        return self._draw()

    def _repr_svg_(self) -> str:
        return self.svg()


@dataclass(frozen=True, eq=False)
class Prediction(_Drawn):
    table: pd.DataFrame
    """A row for each fixation. `trial` numbers the scanpaths."""


@dataclass(frozen=True, eq=False)
class Density(_Drawn):
    array: npt.NDArray[np.float32]
    """Of the picture's height and width. It sums to 1."""

    def __array__(
        self, dtype: npt.DTypeLike | None = None, copy: bool | None = None
    ) -> npt.NDArray[np.float32]:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)


@dataclass(frozen=True, eq=False)
class Forecast(_Drawn):
    density: npt.NDArray[np.float32]
    """Of the next fixation's place, given that there is one."""
    peaks: pd.DataFrame
    """The likeliest places: `x`, `y` and `probability`."""
    duration_ms: float
    """The median."""
    stop: float
    """The probability that there is no other fixation."""


@dataclass(frozen=True, eq=False)
class _Reported:
    report: str = field(repr=False)
    """A whole HTML document."""

    def _repr_html_(self) -> str:
        # A frame keeps the report's style out of the notebook.
        return (
            '<iframe title="Report" sandbox="allow-downloads" style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{html.escape(self.report)}"></iframe>'
        )


@dataclass(frozen=True, eq=False)
class Areas(_Reported):
    table: pd.DataFrame
    """A row for each picture, viewer and area."""
    over_time: pd.DataFrame
    """The share who have seen each by each quarter of a second."""
    differences: pd.DataFrame
    """Each later picture less the first, for the areas of one name."""


@dataclass(frozen=True, eq=False)
class Study(_Reported):
    profiles: dict[str | int, Profile] = field(repr=False)
    """By their viewers' ids."""
    viewers: pd.DataFrame
    trials: pd.DataFrame = field(repr=False)
    reliability: pd.DataFrame
