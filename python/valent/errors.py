"""Every error that valent raises."""

import re
from importlib import import_module
from typing import Any


class ValentError(Exception):
    """The base of all our errors."""


class InputError(ValentError, ValueError):
    """A text, an option or a file cannot be used as it is."""


class TextTypeError(InputError, TypeError):
    """Something other than text stands where a text should."""

    def counted_from(self, first_row: int) -> str:
        """The message, for a column whose row 0 is a file's row `first_row`."""
        return re.sub(r"^row (\d+)", lambda row: f"row {int(row[1]) + first_row}", str(self))


class ModelError(ValentError):
    """A model cannot be found, read or run."""


class DeviceError(ValentError, RuntimeError):
    """The requested device cannot be used."""


class QueueFullError(ValentError):
    """A batcher has no room for the request now."""


class ClosedError(ValentError, RuntimeError):
    """A batcher no longer takes requests."""


class MissingExtraError(ValentError, ImportError):
    """A feature needs packages that are not installed."""


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error.name} is not installed; in the valent folder run: pip install ".[{extra}]"'
        ) from error
