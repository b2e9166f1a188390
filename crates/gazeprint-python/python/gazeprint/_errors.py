"""What the engine raises and warns of."""

import inspect
import itertools
import warnings


class GazeprintError(ValueError):
    """Bad input. The message names the cause, and any argument that would settle it."""


class GazeprintWarning(UserWarning):
    """Something doubtful, or left out."""


def warn_all(messages: list[str]) -> None:
    """Blames the first line outside the package."""
    modules = (each.frame.f_globals.get("__package__") for each in inspect.stack(0))
    depth = sum(1 for _ in itertools.takewhile(lambda module: module == __package__, modules))
    for message in messages:
        warnings.warn(message, GazeprintWarning, stacklevel=depth + 1)
