"""Writes a file of the user's project."""

import shutil
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Writes through a draft, so that a failure leaves the old file. A link is replaced."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
