"""Gazeprint as pysaliency's models, so that its own scores compare it with any other."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import numpy.typing as npt
import pysaliency

from ._predicting import Look, Viewing, density
from ._profile import Viewer, Viewers

__all__ = ["ScanpathModel", "StaticModel"]

_USUAL_MS = 210.0


class StaticModel(pysaliency.Model):
    """Where the viewers' fixations fall, whenever they are made."""

    def __init__(self, viewer: Viewers = None, **look: Unpack[Look]) -> None:
        super().__init__(memory_cache_size=16)
        self._viewer = viewer
        self._look: Look = {"viewport": "whole", **look}

    def _log_density(self, stimulus: npt.NDArray[Any]) -> npt.NDArray[np.float64]:
        return _logarithm(density(stimulus, self._viewer, **self._look).array)


class ScanpathModel(pysaliency.ScanpathModel):
    """Where the next fixation falls, given the ones before.

    With `starting_fixation`, each history begins with where the eye was when the picture appeared. Durations come
    from the fixations' attribute `duration_hist` or `durations_hist`, in seconds, and are otherwise taken as usual.
    """

    def __init__(
        self, viewer: Viewer | None = None, *, starting_fixation: bool = False, **look: Unpack[Look]
    ) -> None:
        self._viewer = viewer
        self._has_start = starting_fixation
        self._look: Look = {"viewport": "whole", **look}
        self._last: tuple[str, Viewing] | None = None

    def conditional_log_density(
        self,
        stimulus: Any,
        x_hist: npt.NDArray[np.float64],
        y_hist: npt.NDArray[np.float64],
        t_hist: npt.NDArray[np.float64],
        attributes: Mapping[str, Any] | None = None,
        out: object = None,
    ) -> npt.NDArray[np.float64]:
        stimulus = pysaliency.datasets.as_stimulus(stimulus)
        if self._last is None or self._last[0] != stimulus.stimulus_id:
            self._last = stimulus.stimulus_id, Viewing(stimulus.stimulus_data, self._viewer, **self._look)
        history = np.column_stack([x_hist, y_hist, _durations(attributes or {}, len(x_hist))])
        start = None
        if self._has_start and len(history):
            start, history = tuple(np.clip(history[0, :2], 0, stimulus.size[::-1])), history[1:]
        is_on = ((history[:, :2] >= 0) & (history[:, :2] <= stimulus.size[::-1])).all(axis=1)
        return _logarithm(self._last[1].next(history[is_on], start=start).density)


def _durations(attributes: Mapping[str, Any], count: int) -> npt.NDArray[np.float64]:
    """In milliseconds. A sampled scanpath outgrows those that are known."""
    known = np.asarray(attributes.get("duration_hist", attributes.get("durations_hist", [])), float)[:count]
    if (known > 20).any():
        raise ValueError(
            f"a fixation lasts {np.nanmax(known)} seconds; give durations in seconds, not milliseconds"
        )
    durations = np.full(count, _USUAL_MS)
    durations[: len(known)] = np.nan_to_num(1000 * known, nan=_USUAL_MS)
    return durations


def _logarithm(probabilities: npt.NDArray[np.float32]) -> npt.NDArray[np.float64]:
    floored = np.maximum(probabilities.astype(np.float64), np.finfo(np.float32).tiny)
    logarithm: npt.NDArray[np.float64] = np.log(floored / floored.sum())
    return logarithm
