"""One copy of the dbt package: which release it is, and whether anybody has edited it."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

_HERE = Path(__file__).parents[2]
# A wheel carries the dbt package. An editable install finds it at the repository's root.
BUNDLE = _HERE / "bundle" if (_HERE / "bundle").is_dir() else _HERE.parents[1]
_CONTRACT = "macros/common/runner_contract.sql"
# Releases check each other's copies by this file, so its name and its lines must never change.
_SEAL = "checksums.txt"
_FIRST_RELEASE = Path(__file__).with_name("first_release.txt")  # 0.1.0 wrote no checksums
# What dbt reads of a copy. Any other file, such as .DS_Store or load.sql.bak, is no edit.
_PART = re.compile(r"dbt_project\.yml|macros/(.*/)?[^.#~/][^/]*\.(sql|ya?ml|md)")


@dataclass(frozen=True)
class Copy:
    files: dict[str, bytes]  # those that dbt reads, with the line ends that git stores
    seal: bytes  # their checksums as they were when elt-dbt wrote them

    @classmethod
    def read(cls, folder: Path) -> "Copy":
        paths = [folder / "dbt_project.yml", folder / _SEAL, *folder.glob("macros/**/*")]
        names = (path.relative_to(folder).as_posix() for path in paths if path.is_file())
        files = {
            n: (folder / n).read_bytes().replace(b"\r\n", b"\n") for n in filter(_is_part, names)
        }
        return cls(files, files.pop(_SEAL, b""))

    @classmethod
    @cache
    def own(cls) -> "Copy":
        """The copy that comes with this runner."""
        files = cls.read(BUNDLE).files
        return cls(files, b"".join(_checksums(files)))

    @property
    def contract(self) -> int:
        """The macros fit a runner whose own copy has the same number."""
        found = re.search(rb"return\((\d+)\)", self.files.get(_CONTRACT, b""))
        return int(found[1]) if found else 1

    @property
    def release(self) -> tuple[int, ...]:
        """A value that is greater for a later release."""
        found = re.search(rb"(?m)^version:(.*)", self.files.get("dbt_project.yml", b""))
        return self.contract, *map(int, re.findall(rb"\d+", found[1])[:3] if found else [])

    @cached_property
    def is_unedited(self) -> bool:
        """Whether each file is from some release. git and rsync can leave a mixture of two."""
        released = b"".join([self.seal, Copy.own().seal, _FIRST_RELEASE.read_bytes()])
        return {line.strip() for line in _checksums(self.files)} <= {*released.splitlines()}

    def write(self, folder: Path) -> None:
        """Replaces any copy there. dbt_project.yml comes last, so dbt never reads half a copy."""
        for name in ["dbt_project.yml", *Copy.read(folder).files]:
            (folder / name).unlink(missing_ok=True)
        for emptied in sorted(folder.glob("macros/**/"), reverse=True):
            with suppress(OSError):
                emptied.rmdir()
        for name, content in [(_SEAL, self.seal), *sorted(self.files.items(), reverse=True)]:
            draft = folder / f"{name}.partial"
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(content)
            draft.replace(folder / name)


def _is_part(name: str) -> bool:
    return name == _SEAL or bool(_PART.fullmatch(name))


def _checksums(files: dict[str, bytes]) -> list[bytes]:
    """As sha256sum prints them."""
    lines = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return [line.encode(errors="replace") for line in lines]
