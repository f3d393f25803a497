"""Writes generated files, and tells them apart from files that a user wrote or edited."""

from dataclasses import dataclass
from pathlib import Path

from elt_dbt.config.generated import COMMENT, unedited_body, with_header
from elt_dbt.config.layout import Layout
from elt_dbt.config.writing import write_whole


@dataclass
class Folders:
    """The files in the folders that discovery writes to."""

    generated: dict[Path, str]
    users: set[Path]

    @classmethod
    def scan(cls, layout: Layout) -> "Folders":
        folders = cls({}, set())
        for path in [*layout.models.glob("*/*"), *layout.snapshots.glob("*/*")]:
            if path.suffix not in COMMENT:
                continue
            # Text mode, so that a checkout with CRLF line ends does not count as an edit.
            body = unedited_body(path.read_text("utf-8", errors="replace"), path.suffix)
            if body is not None and not path.is_symlink():
                folders.generated[path] = body
            else:
                folders.users.add(path)
        return folders

    def outdated(self, wanted: dict[Path, str]) -> dict[Path, str]:
        """The full text of each wanted file that is missing or differs, unless it is the user's."""
        return {
            path: with_header(body, path.suffix)
            for path, body in wanted.items()
            if path not in self.users and self.generated.get(path) != body
        }

    def unwanted(self, wanted: dict[Path, str]) -> list[Path]:
        return sorted(self.generated.keys() - wanted.keys())

    def replace_with(self, wanted: dict[Path, str]) -> None:
        write_files(self.outdated(wanted))
        for path in self.unwanted(wanted):
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()


def write_files(files: dict[Path, str]) -> None:
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text.encode())  # half a file would be taken for an edited one
