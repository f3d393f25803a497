"""The base class of the file readers."""

import codecs
import gzip
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TextIO, TypeVar

from elt_dbt.config import Extract
from elt_dbt.errors import RefusedError
from elt_dbt.names import counted
from elt_dbt.secrets import describe_error
from elt_dbt.sources.reader import MAX_ROW_BYTES, Reader, too_long
from elt_dbt.values.parsing import Spelling

T = TypeVar("T")


class File(Reader):
    damage: tuple[type[Exception], ...] = (gzip.BadGzipFile, zlib.error, EOFError)
    unit = "line"

    def __init__(self, path: Path, origin: str, extract: Extract) -> None:
        super().__init__()
        self.path, self.origin, self.settings = path, origin, extract
        self.spelling = Spelling(by_people=True, decimal_mark=extract.decimal_mark)
        self.numbers: Sequence[int] = ()  # the line numbers of the latest batch's rows
        self.read_layout()

    def read_layout(self) -> None:
        """Find the columns, for a format that declares them before its rows."""

    @classmethod
    @contextmanager
    def opened(cls, path: Path, origin: str, extract: Extract) -> Iterator[Self]:
        try:
            yield cls(path, origin, extract)
        except cls.damage as error:
            with path.open("rb") as file:
                is_markup = file.read(1000).removeprefix(codecs.BOM_UTF8).lstrip()[:1] == b"<"
            if is_markup:
                raise RefusedError(
                    f"{origin} is HTML or XML, whatever its name says. If it is a table, open it in"
                    " Excel and save it as .xlsx or CSV. If it is an error page, fetch it again."
                ) from None
            raise RefusedError(
                f"{origin} is damaged, or is not what its name says: {describe_error(error)}. Get"
                " the file again or, if it has another format, set file_format in elt.yml."
            ) from None

    def at(self, number: int) -> str:
        return f"{self.origin}, {self.unit} {number}"

    def place(self, row: int) -> str:
        return self.at(self.numbers[row]) if row >= 0 else self.origin

    def check_footer(self, rows: Sized) -> None:
        if len(rows) < (self.settings.footer_rows or 0):
            raise RefusedError(
                f"{self.origin} has {counted(len(rows), 'row')}, which is fewer than its footer."
                " Get the whole file, or correct footer_rows."
            )

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Open the file as text.

        Bad bytes are escaped, so that the reader can report their line.
        """
        encoding = self.settings.encoding or "utf-8"
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
        with opener(self.path, "rb") as content:
            if content.read(3) == codecs.BOM_UTF8 and not encoding.startswith("utf-8"):
                raise RefusedError(
                    f"{self.origin} begins with the byte order mark of UTF-8, and its encoding is"
                    f" set to {encoding}. Set encoding: utf-8 in elt.yml."
                )
        with opener(
            self.path, "rt", encoding=encoding, errors="surrogateescape", newline=""
        ) as file:
            try:
                if file.read(1) != "\ufeff":
                    file.seek(0)
                yield file
            except UnicodeError:
                raise self.wrong_encoding(1) from None

    def lines(self, raw: list[bytes]) -> Iterator[str]:
        """The file's lines, with their ends. Each is also added to `raw`, in UTF-8."""
        number = 0
        with self.text() as file:
            try:
                while (number := number + 1) and (line := file.readline(MAX_ROW_BYTES)):
                    if len(line) == MAX_ROW_BYTES:
                        raise too_long(self.at(number))
                    raw.append(line.encode())
                    yield line
            except UnicodeError:
                raise self.wrong_encoding(number) from None

    def wrong_encoding(self, number: int) -> RefusedError:
        return RefusedError(
            f"{self.at(number)} is not {self.settings.encoding or 'UTF-8'} text. Save the file as"
            " UTF-8, or set encoding in elt.yml, such as windows-1252 or utf-16."
        )


def holding_back(rows: Iterable[T], count: int, last: deque[T]) -> Iterator[T]:
    """Yield all but the last `count` rows, which are left in `last`."""
    for row in rows:
        last.append(row)
        if len(last) > count:
            yield last.popleft()
