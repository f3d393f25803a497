"""Errors that stop a command, or one of its tables. Each message gives the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches

from elt_dbt.secrets import describe_error, masked


class EltError(Exception):
    """The base of this package's errors."""

    exit_code = 1

    def __str__(self) -> str:
        return masked(super().__str__())


class ConfigError(EltError):
    """Bad usage or configuration."""

    exit_code = 2


class WarehouseError(EltError):
    """The warehouse could not be reached or did not answer."""


class RefusedError(EltError):
    """Loading what the source or the lake holds would make one table's history wrong."""


class StoreError(EltError):
    """A file store (a local folder, S3 or Azure) could not be reached, read or written."""


class MissingFileError(StoreError):
    """The file does not exist."""


class FileTakenError(StoreError):
    """A file of that name already exists."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append that suggests the closest choice, or "" if none is close."""
    by_folded = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]}?" if nearest else ""


def explain_error(error: Exception) -> str:
    """A message for an error in reading a source. An EltError already has a complete one."""
    if isinstance(error, EltError):
        return str(error)
    return (
        f"Reading it raised {type(error).__name__}: {describe_error(error)}. If the source looks"
        " right, please report this."
    )
