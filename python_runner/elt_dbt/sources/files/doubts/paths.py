"""Doubts about how files were grouped into tables and deliveries."""

import re
from collections.abc import Collection
from datetime import datetime

from elt_dbt.sources.files.deliveries import Deliveries
from elt_dbt.sources.files.doubts import Doubts
from elt_dbt.sources.files.naming import COPY, NamedFile
from elt_dbt.values.date_pattern import find_times

_USUAL_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d")


def about_paths(found: Deliveries, passed_over: list[NamedFile]) -> Doubts:
    return _about_undated(found) | _about_duplicates(found) | _about_subfolders(found, passed_over)


def _about_undated(found: Deliveries) -> Doubts:
    undated, doubts = found.files.get(None, []), {}
    if file := next((file for file in undated if file.looks_dated), None):
        doubts["date_pattern"] = (
            f"{found.show(file.key)} seems to have a date in its path, and is read as undated. To"
            " load such files as one table over time, set date_pattern on the source in elt.yml,"
            ' such as "%m-%d-%Y" or "%d-%m-%Y", or set both date_pattern and files on a table. If'
            " the file really is undated, set date_pattern: none."
        )
    if found.table.kind == "file" and undated[0].is_part and not found.extract.table:
        doubts["files"] = (
            f"{found.show(undated[0].key)} is named like a part, and is read as a table of its own."
            " Give a table in elt.yml the setting files, with a pattern for all of its parts."
        )
    return doubts


def _about_duplicates(found: Deliveries) -> Doubts:
    doubts = {}
    for one, other in filter(None, map(_duplicates, found.files.values())):
        doubts["files"] = (
            f"{found.show(one.key)} and {found.show(other.key)} are loaded together, but one seems"
            " to be a copy or to belong to another time. If so, move it away or correct"
            " date_pattern."
        )
    return doubts


def _about_subfolders(found: Deliveries, passed_over: list[NamedFile]) -> Doubts:
    if not (file := next((f for f in passed_over if _may_be_meant(f, found.files)), None)):
        return {}
    own = next(iter(found.files.values()), [file])[0]
    is_folder = own.key.startswith(f"{found.table.place}/")
    start = f"{found.table.place}/" if is_folder else ""
    name = "*" if is_folder or own.partition else f"{own.stem}*"
    inner = "*/" * (own.key.count("/") - is_folder)
    otherwise = f', or to "{start}{inner}{name}{_ending(own)}" if that one does not count'
    return {
        "files": f"{found.show(file.key)} is passed over, since it is in a subfolder. Set files in"
        f' elt.yml to "{start}**/{name}{_ending(file)}" to read all subfolders'
        f"{otherwise if found.files else ''}."
    }


def _ending(file: NamedFile) -> str:
    return str(re.findall(r"(?i)(?:\.\w+(?:\.gz)?)?$", file.stored.name)[0])


def _duplicates(files: list[NamedFile]) -> tuple[NamedFile, NamedFile] | None:
    """Find a file and its copy, or two files whose folders differ by more than the date read."""
    by_name = {file.key.rpartition(".")[0]: file for file in files}
    first = "/".join(files[0].dated_folders)
    for name, file in by_name.items():
        if (original := by_name.get(COPY.sub("", name), file)) is not file:
            return original, file
        own = "/".join(file.dated_folders)
        if own != first and _without_details(own) == _without_details(first):
            return files[0], file
    return None


def _without_details(folders: str) -> str:
    return re.sub(r"\d", "", COPY.sub("", folders))


def _may_be_meant(file: NamedFile, times: Collection[datetime | None]) -> bool:
    """Whether a skipped file may belong to the table. An older file is more likely a backup."""
    guesses = (found.time for usual in _USUAL_DATES for found in find_times(usual, file.key))
    time = file.time or next(filter(None, guesses), None)
    is_newer = time and all(each and each < time for each in times)
    is_of_a_delivery = (file.is_part or file.partition) and (file.time in times or not times)
    return bool(file.format and (is_newer or is_of_a_delivery or (file.partition and not time)))
