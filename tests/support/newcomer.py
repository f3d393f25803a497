"""Acts as a newcomer: clones the repository, builds the wheel and types a page's commands."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from difflib import unified_diff
from pathlib import Path

from support.projects import PROGRAMS, REPOSITORY

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.M | re.S)
FILE_NAME = re.compile(r"(?:#|--) ([\w/]+\.\w+)\n")
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
NEEDS_THE_CLONE = re.compile(r"^(pip|make) ", re.M)
HOME = "/home/you"  # stands for the reader's folder in printed output
VARYING = {
    r" +\d+\.\d$": " <seconds>",
    r"(?<=_undone_)\w+": "<batch>",
    r"\b20(?!24)\d\d-\d\d-\d\d \d\d:\d\d:\d\d": "<now>",  # the pages date their loads in 2024
}


def shell(script, folder, **variables):
    environment = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"} | variables
    done = subprocess.run(
        ["/bin/sh", "-ec", script], cwd=folder, env=environment, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def project_files(root):
    """The content of each file that is not ignored. .gitignore must have only plain names."""
    patterns = [".git", *(REPOSITORY / ".gitignore").read_text().replace("/", "").split()]
    ignored, files = shutil.ignore_patterns(*patterns), {}
    for folder, folders, names in os.walk(root):
        folders[:] = set(folders) - ignored(folder, folders)
        for name in set(names) - ignored(folder, names):
            files[Path(folder, name).relative_to(root)] = Path(folder, name).read_bytes()
    return files


def clone_into(folder):
    clone = folder / "clone"
    for path, content in project_files(REPOSITORY).items():
        (clone / path).parent.mkdir(parents=True, exist_ok=True)
        (clone / path).write_bytes(content)
    return clone


def install_wheel(folder):
    """Builds and unpacks the wheel. Returns the environment variables that make a shell use it."""
    clone = clone_into(folder)
    shell(f"{sys.executable} -m build --wheel --no-isolation", clone)
    (wheel,) = (clone / "dist").glob("*.whl")
    zipfile.ZipFile(wheel).extractall(folder / "site")
    shutil.rmtree(clone)
    return {"PYTHONPATH": str(folder / "site")}


def play(page, folder, leave_out=None, **variables):
    """Follows a page's code blocks in one shell. Returns the `$` commands that failed.

    A block whose first line is a comment with a file name is saved as that file. An `sh` block must
    succeed. Each `$` command of a `console` block must print the lines below it, apart from those
    that match `leave_out`.
    """
    script, steps = [], []
    for language, text in BLOCK.findall((REPOSITORY / page).read_text("utf-8")):
        if name := FILE_NAME.match(text):
            script.append(f"cat > {name[1]} <<'END'\n{text}END")
        elif language == "sh" and not NEEDS_THE_CLONE.search(text):
            script.append(f"{{\n{text}}} >&2")
        elif language == "console":
            for command, printed in STEP.findall(text):
                script.append(f"{{ {command}\n}} 2>&1 && printf '\\0ok\\0' || printf '\\0error\\0'")
                steps.append((command, printed))
    assert steps, f"{page} shows no output."

    *parts, _ = shell("\n".join(script), folder, **variables).split("\0")
    commands, outputs, ends = [command for command, _ in steps], parts[::2], parts[1::2]
    if leave_out:
        outputs = [re.sub(f"(?m)^{leave_out}\n", "", output) for output in outputs]
    found = transcript(zip(commands, outputs, strict=True)).replace(str(folder), HOME)
    texts = [masked(text).splitlines() for text in (transcript(steps), found)]
    differences = "\n".join(unified_diff(*texts, page, "printed", lineterm=""))
    assert not differences, differences
    return [command for command, end in zip(commands, ends, strict=True) if end == "error"]


def transcript(steps):
    return "\n".join(f"$ {command}\n{output}".rstrip() for command, output in steps)


def masked(text):
    for pattern, mask in VARYING.items():
        text = re.sub(pattern, mask, text, flags=re.M)
    return text
