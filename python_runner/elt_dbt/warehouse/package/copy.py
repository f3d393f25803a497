"""One copy of the dbt package: which release it is, and whether anybody has edited it."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

_HERE = Path(__file__).parents[2]
# A wheel carries the dbt package. An editable install finds it at the repository's root.
BUNDLE = _HERE / "bundle" if (_HERE / "bundle").is_dir() else _HERE.parents[1]
_CONTRACT = "macros/common/runner_contract.sql"
# Every release must find this file in, and compute the same checksum for, every other's copy.
_SEAL = "checksum.txt"
_FIRST_RELEASE = "a36a741486e1413fa5969273699f70c36dc2106893511438a4e365388076554e"  # had no seal
# What dbt reads of a copy. Any other file, such as .DS_Store or load.sql.bak, is no edit.
_PART = re.compile(r"dbt_project\.yml|macros/(.*/)?[^.#~/][^/]*\.(sql|ya?ml|md)")


@dataclass(frozen=True)
class Copy:
    files: dict[str, bytes]  # those that dbt reads, with the line ends that git stores
    seal: bytes  # holds their checksum as it was when elt-dbt wrote them

    @classmethod
    def read(cls, folder: Path) -> "Copy":
        paths = [folder / "dbt_project.yml", folder / _SEAL, *folder.glob("macros/**/*")]
        names = (path.relative_to(folder).as_posix() for path in paths if path.is_file())
        files = {
            n: (folder / n).read_bytes().replace(b"\r\n", b"\n") for n in filter(is_part, names)
        }
        return cls(files, files.pop(_SEAL, b""))

    @classmethod
    def own(cls) -> "Copy":
        """The runner's."""
        files = cls.read(BUNDLE).files
        note = "elt-dbt keeps this folder up to date, for as long as its files have this checksum:"
        return cls(files, f"{note}\n{_checksum(files)}\n".encode())

    @property
    def contract(self) -> int:
        """The macros fit a runner whose own copy has the same number."""
        found = re.search(rb"return\((\d+)\)", self.files.get(_CONTRACT, b""))
        return int(found[1]) if found else 1

    @property
    def release(self) -> tuple[int, ...]:
        """Greater for a later one."""
        found = re.search(rb"(?m)^version:(.*)", self.files.get("dbt_project.yml", b""))
        return self.contract, *map(int, re.findall(rb"\d+", found[1])[:3] if found else [])

    @property
    def is_unedited(self) -> bool:
        checksum = _checksum(self.files)
        return checksum == _FIRST_RELEASE or checksum.encode() in self.seal

    def write(self, folder: Path) -> None:
        for name, content in {**self.files, _SEAL: self.seal}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def is_part(name: str) -> bool:
    return name == _SEAL or bool(_PART.fullmatch(name))


def _checksum(files: dict[str, bytes]) -> str:
    lines = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return hashlib.sha256("".join(lines).encode(errors="replace")).hexdigest()
