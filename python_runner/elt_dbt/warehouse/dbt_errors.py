"""dbt's and the warehouses' errors, in our words."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from elt_dbt.errors import ConfigError, EltError, WarehouseError

_NOISE = re.compile(
    r"(Runtime|Database|Compilation|Parsing) Error( in .*)?|> .*|compiled code at .*"
    r"|\d+ *\|.*|-+|LINE \d+:.*|\^"  # excerpts of YAML, which may hold a secret, and of SQL
)


class ParseError(ConfigError):
    """dbt could not parse the project. `missing_ref` is the node it looked for, if any."""

    def __init__(self, message: str, missing_ref: str | None) -> None:
        super().__init__(message)
        self.missing_ref = missing_ref


def tidy(message: str) -> str:
    """A dbt message on one line, without its headings, macro stack and quotes from files."""
    lines = (line.strip() for line in message.splitlines())
    return " ".join(line for line in lines if line and not _NOISE.fullmatch(line))


def explain_exception(error: Exception) -> EltError:
    from dbt.cli.exceptions import DbtUsageException
    from dbt_common.exceptions import DbtDatabaseError, DbtRuntimeError, UndefinedMacroError

    from dbt import exceptions

    text = tidy(str(error))
    if adapter := re.search(r"Could not find adapter type (\w+)", text):
        name = adapter[1]
        return ConfigError(f"The {name} adapter is not installed. Run: pip install dbt-{name}")
    if isinstance(error, UndefinedMacroError) and "elt_dbt" in text:
        return package_missing()
    if variable := re.search(r"Env var required but not provided: '(.*?)'", text):
        return ConfigError(
            f"The environment variable {variable[1]} is not set, and profiles.yml or the project"
            " reads it. Set it and run again."
        )
    if re.search(r"can not serialize '\w*Relation'", text):
        return ConfigError(
            "A model's config holds a call of ref() or source(), which dbt cannot keep. For"
            " elt_target, write the call in quotes, as \"source('crm', 'contact')\"."
        )
    if re.search("Could not find profile|profiles?[.]yml|Credentials in profile|The profile", text):
        return ConfigError(f"{text.rstrip('.!')}. Check profiles.yml, --profiles-dir and --target.")
    if isinstance(error, DbtUsageException | exceptions.DbtProjectError):
        return ConfigError(text)
    if isinstance(error, DbtDatabaseError) or not _is_about_the_project(error, DbtRuntimeError):
        return explain_failure(str(error))
    where = re.search(r"Error in (.*)", str(error))
    message = f"dbt cannot parse {where[1] if where else 'the project'}: {text}"
    return ParseError(message, getattr(error, "target_name", None))


def _is_about_the_project(error: Exception, generic: type[Exception]) -> bool:
    return type(error) is not generic and type(error).__module__.startswith("dbt")


def explain_failure(failure: str, is_connected: bool = False) -> EltError:
    text = tidy(failure).rstrip(".")
    if 'package "elt_dbt"' in text or 'the "elt_dbt" package' in text:
        return package_missing()
    if failure.startswith("Compilation Error"):
        return ConfigError(f"{text}.")
    if holder := re.search(
        r"Could not set lock on file (.*?): Conflicting lock is held in (.*?\))", text
    ):
        return WarehouseError(
            f"The warehouse {holder[1]} is locked by {holder[2]}. DuckDB allows one process at a"
            " time: close that one or wait for it, then run again."
        )
    if is_connected:
        return WarehouseError(f"The warehouse answered: {text}. Correct that and run again.")
    return WarehouseError(
        f"The warehouse did not answer as expected: {text}. Check that it is up and that"
        " profiles.yml is right; dbt debug tests the connection."
    )


def package_missing() -> ConfigError:
    return ConfigError(
        "The dbt package elt_dbt is not installed here, or is older than this elt-dbt. Run elt-dbt"
        " init to add it, after deleting any vendor/elt_dbt."
    )


@contextmanager
def explaining_parse_errors() -> Iterator[None]:
    try:
        yield
    except ParseError as error:
        raise ConfigError(
            f"{error}. If a generated file is the cause, run elt-dbt discover."
        ) from None
