"""Transfers between local folders, moto and Azurite, in a project with no profile or source."""

import gzip
import io
import json
import os
import random
import signal
import stat
import struct
import subprocess
import sys
import warnings
import zipfile
from itertools import product
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from elt_dbt import Project
from elt_dbt.cli import app
from elt_dbt.lake.storage import open_store, uploads
from support.relay import relay
from support.stores import ENDPOINTS

SCHEMES = ("file", "s3", "az")
MB = 2**20
LARGE = random.Random(0).randbytes(2 * uploads.PART_BYTES + 5)  # three parts
MEMORY_TEST_MB = int(os.environ.get("ELT_TEST_TRANSFER_MB", 128))

on_stores = pytest.mark.needs("stores")


class Place:
    def __init__(self, url):
        self.url, self.store = url, open_store(url, {}, Path(), "url")

    def put(self, files):
        for key, content in files.items():
            if self.store.directory:
                (path := self.store.directory / key).parent.mkdir(exist_ok=True)
                path.write_bytes(content)
            else:
                self.store.write(key, content)

    def contents(self):
        """The contents of every file by its name, including hidden files."""
        if folder := self.store.directory:
            paths = filter(Path.is_file, folder.rglob("*"))
            return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        return {file.key: self.store.read(file.key) for file in self.store.files_below("")}


class Setup:
    def __init__(self, root, source, destination):
        self.root, self.source, self.destination = root, Place(source), Place(destination)
        (root / "dbt_project.yml").write_text("name: transfers\n")

    def configure(self, **settings):
        transfer = {"from": self.source.url, "to": self.destination.url, **settings}
        text = yaml.safe_dump({"transfers": {"vendor": transfer}}, sort_keys=False)
        (self.root / "elt.yml").write_text(text)

    def run(self, threads=None, **arguments):
        (result,) = Project(self.root, threads=threads).transfer("vendor", **arguments).transfers
        return result

    def cli(self, *arguments, name="vendor"):
        command = ["transfer", name, *arguments, "--project-dir", str(self.root)]
        return CliRunner().invoke(app, command, catch_exceptions=False)

    def python(self, script):
        command = [sys.executable, "-c", f"import os, sys\nfrom elt_dbt import Project\n{script}"]
        return subprocess.run(command, cwd=self.root, stdout=subprocess.PIPE, text=True)

    def run_and_kill(self, when):
        """Runs the transfer in a process that is killed at the first progress that meets `when`."""
        progress = f"lambda done, total, what: ({when}) and os.kill(os.getpid(), 9)"
        ended = self.python(f"Project().transfer('vendor', progress={progress})")
        assert ended.returncode == -signal.SIGKILL


@pytest.fixture
def between(tmp_path, new_store_url):
    def make(source="file", destination="file", files=None, **settings):
        setup = Setup(tmp_path, new_store_url(source), new_store_url(destination))
        setup.source.put(files or {})
        setup.configure(**settings)
        return setup

    return make


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for name, data in members:
            archive.writestr(name, data)
    return content.getvalue()


def tally(result):
    return result.copied, result.present, result.failed, result.remaining


def midway(action):
    """A progress callback that acts once, when part of a file has been read."""
    pending = [action]
    return lambda done, total, what: what.endswith("%") and pending and pending.pop()()


@pytest.mark.parametrize(("source", "destination"), list(product(SCHEMES, SCHEMES)))
def test_new_matching_files_are_copied_once(between, source, destination):
    odd = ["a b+c.csv", "50%25 & 5%.csv", "x#y?.csv", "größe 表.csv", "{{ 1 }}[red].csv", "a.csv#1"]
    wanted = {name: name.encode() for name in odd} | {"empty.csv": b""}
    offered = wanted | {"old.csv": b"new", "notes.txt": b"no", "sub/deep.csv": b"no"}
    setup = between(source, destination, offered, match=r"\.csv")
    setup.destination.put({"old.csv": b"old"})

    first = setup.run()
    assert [file.name for file in first.files] == sorted(wanted)
    assert (tally(first), first.bytes) == ((7, 1, 0, 0), sum(map(len, wanted.values())))
    assert tally(setup.run()) == (0, 8, 0, 0)
    assert setup.destination.contents() == wanted | {"old.csv": b"old"}
    assert setup.source.contents() == offered


@pytest.mark.parametrize("scheme", SCHEMES)
def test_listings_are_paged_and_a_second_pass_only_lists(between, scheme):
    files = {f"{number:04}.csv": b"%d" % number for number in range(2500)}
    setup = between("file", scheme, files)
    assert tally(setup.run()) == (2500, 0, 0, 0)
    if scheme == "file":
        assert tally(setup.run()) == (0, 2500, 0, 0)
        return

    with relay(os.environ[ENDPOINTS[scheme]]) as (endpoint, requests):
        setup.configure(to_options={"endpoint": endpoint})
        assert tally(setup.run()) == (0, 2500, 0, 0)
        # S3 lists 1,000 names a page, and Azure 5,000.
        assert len(requests) == {"s3": 3, "az": 1}[scheme]

        requests.clear()
        Path(setup.source.url, "2499.csv").unlink()
        setup.source, setup.destination = setup.destination, setup.source
        setup.configure(from_options={"endpoint": endpoint})
        assert tally(setup.run()) == (1, 2499, 0, 0)
        assert len(requests) == {"s3": 4, "az": 2}[scheme]
    assert setup.destination.contents() == files


def test_max_files_a_dry_run_and_the_output(between):
    setup = between(files={"c": b"333", "[red]a\x1b": b"1", "b": b"22"}, max_files=2)
    Path(setup.destination.url).rmdir()
    assert setup.cli("--dry-run").stdout == (
        "[red]a\\x1b (1 byte)\nb (2 bytes)\n"
        "vendor: would copy 2 files (3 bytes). 0 already there, 1 remaining.\n"
    )
    assert not Path(setup.destination.url).exists()

    assert "vendor: copied 2 files (3 bytes) in" in setup.cli("--threads", "1").stdout
    last = setup.cli("--json")
    (document,) = json.loads(last.stdout)["transfers"]
    assert last.exit_code == 0
    assert document | {"seconds": 0} == {
        "name": "vendor", "status": "copied", "copied": 1, "bytes": 3, "present": 2, "failed": 0,
        "remaining": 0, "seconds": 0, "message": None,
        "files": [{"name": "c", "status": "copied", "bytes": 3, "to": ["c"], "message": None}],
    }  # fmt: skip


def test_a_failing_file_does_not_stop_the_others(between):
    setup = between(files={"a": b"1", "b": b"2", os.fsdecode(b"latin\xe9"): b"3"})
    Path(setup.destination.url, "a").mkdir()
    result = setup.cli("--threads", "1")
    assert result.exit_code == 1
    assert "a: something that is no file has that name" in result.stderr
    assert setup.destination.contents() == {"b": b"2", os.fsdecode(b"latin\xe9"): b"3"}


@on_stores
def test_a_name_that_a_store_does_not_take_fails_alone(between):
    setup = between("file", "s3", {"a\nb": b"1", os.fsdecode(b"latin\xe9"): b"2", "c": b"3"})
    result = setup.cli()
    assert (result.exit_code, result.stderr.count("Cannot write")) == (1, 2)
    assert setup.destination.contents() == {"c": b"3"}


@on_stores
def test_folder_markers_are_not_files(between):
    import boto3  # make test does not install boto3

    on_s3 = between("s3", "file", {"a": b"", "sub/b": b"2"})
    bucket, prefix = on_s3.source.url.removeprefix("s3://").split("/")
    for key in (f"{prefix}/", f"{prefix}/sub/", f"{prefix}/empty/"):
        boto3.client("s3").put_object(Bucket=bucket, Key=key)
    assert [file.name for file in on_s3.run().files] == ["a"]

    on_azure = between("az", "file", {"a": b"", "sub": b"", "sub/b": b"2"})
    assert [file.name for file in on_azure.run().files] == ["a"]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_killed_copy_is_absent_and_the_next_pass_completes_it(between, scheme):
    setup = between("file", scheme, {"large": LARGE})
    setup.run_and_kill("what == 'large 94%'")
    assert setup.destination.store.files() == []
    assert tally(setup.run()) == (1, 0, 0, 0)
    assert setup.destination.contents() == {"large": LARGE}


@on_stores
def test_a_large_file_streams_from_one_cloud_to_another(between):
    setup = between("s3", "az", {"large": LARGE})
    assert tally(setup.run()) == (1, 0, 0, 0)
    assert setup.destination.contents() == {"large": LARGE}


@pytest.mark.parametrize("size", [2 * MB, len(LARGE)])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_file_that_appears_during_the_copy_is_kept(between, scheme, size):
    setup = between("file", scheme, {"f": LARGE[:size]})
    result = setup.run(progress=midway(lambda: setup.destination.put({"f": b"theirs"})))
    assert ([file.status for file in result.files], result.status) == (["skipped"], "copied")
    assert setup.destination.contents() == {"f": b"theirs"}


def test_a_transfer_succeeds_when_a_concurrent_transfer_finishes_first(between):
    setup = between(files={"f": LARGE})
    assert tally(setup.run(progress=midway(setup.run))) == (0, 1, 0, 0)
    assert setup.destination.contents() == {"f": LARGE}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_file_that_changes_during_the_copy_is_not_passed_on(between, scheme):
    setup = between("file", scheme, {"f": LARGE})

    def rewrite_near_the_end(done, total, what):
        if what == "f 94%":
            setup.source.put({"f": LARGE[::-1]})

    (file,) = setup.run(progress=rewrite_near_the_end).files
    assert "f changed while it was read" in file.message
    assert setup.destination.contents() == {}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_file_that_has_grown_since_the_listing_waits_for_the_next_pass(between, scheme):
    setup = between(scheme, "file", {"a": b"1", "b": b"half"})
    result = setup.run(threads=1, progress=lambda *_: setup.source.put({"b": b"half and more"}))
    assert "b changed while it was read" in result.message
    assert tally(setup.run()) == (1, 1, 0, 0)


def test_an_interrupt_leaves_no_trace(between):
    def interrupt():
        raise KeyboardInterrupt

    setup = between(files={"a": LARGE})
    with pytest.raises(KeyboardInterrupt):
        setup.run(progress=midway(interrupt))
    assert setup.destination.contents() == {}


def test_parts_grow_to_stay_within_the_limit_of_s3():
    size = 5 * 2**40
    assert size * 1.01 / uploads.part_bytes(size) < 10_000


@pytest.mark.parametrize(
    ("source", "destination"), [("file", "s3"), ("file", "az"), ("az", "file")]
)
def test_memory_does_not_grow_with_the_file(between, source, destination):
    """ELT_TEST_TRANSFER_MB sets the file's size."""
    setup, size = between(source, destination), MEMORY_TEST_MB * MB
    setup.source.store.create("large", (LARGE[:MB] for _ in range(MEMORY_TEST_MB)), size)
    # Unlike getrusage, this does not count the parent's memory from before the exec.
    status = setup.python("Project().transfer('vendor'); print(open('/proc/self/status').read())")
    peak = int(status.stdout.split("VmHWM:")[1].split()[0]) * 1024
    print(f"{source} to {destination}: {peak / MB:.0f} MB at the peak")
    assert setup.destination.store.find("large").bytes == size
    assert peak < min(size, 300 * MB)
    for place in (setup.source, setup.destination):
        place.store.delete("large")


def test_gzip_compresses_once_and_reports_a_name_clash(between):
    packed = gzip.compress(b"packed")
    setup = between(files={"a": b"plain", "b.gz": packed, "c": b"1", "c.gz": packed}, gzip=True)
    assert tally(setup.run()) == (3, 0, 1, 0)
    there = {key: gzip.decompress(data) for key, data in setup.destination.contents().items()}
    assert there == {"a.gz": b"plain", "b.gz": b"packed", "c.gz": b"1"}
    again = setup.run()
    assert tally(again) == (0, 3, 1, 0)
    assert "c.gz: With gzip, c is also copied as c.gz" in again.message


@pytest.mark.parametrize("scheme", SCHEMES)
def test_unzip_with_gzip(between, scheme):
    archive = zipped(("a.csv", b"1"), ("sub/", b""), ("sub\\b.csv", b"2"), ("./c", b""))
    setup = between(scheme, scheme, {"x.ZIP": archive, "y": b"3"}, unzip=True, gzip=True)
    assert [file.to for file in setup.run().files] == [
        ["a.csv.gz", "sub/b.csv.gz", "c.gz"],
        ["y.gz"],
    ]
    there = setup.destination.contents()
    assert there.pop(".elt-dbt/x.ZIP.unzipped") == b""
    assert {key: gzip.decompress(data) for key, data in there.items()} == {
        "a.csv.gz": b"1", "sub/b.csv.gz": b"2", "c.gz": b"", "y.gz": b"3",
    }  # fmt: skip
    assert tally(setup.run()) == (0, 2, 0, 0)


@on_stores
def test_a_second_pass_over_archives_only_lists(between):
    setup = between("s3", "s3", {f"{n}.zip": zipped((n, b"1")) for n in "abcd"}, unzip=True)
    setup.run()
    with relay(os.environ[ENDPOINTS["s3"]]) as (endpoint, requests):
        options = {"endpoint": endpoint}
        setup.configure(unzip=True, from_options=options, to_options=options)
        assert tally(setup.run()) == (0, 4, 0, 0)
    assert [b"list-type" in request for request in requests] == [True] * 3


def test_an_archive_that_was_killed_halfway_is_unzipped_again(between):
    members = {"a": b"1", "b": bytes(3 * MB)}
    setup = between(files={"x.zip": zipped(*members.items())}, unzip=True)
    setup.run_and_kill(f"os.path.exists('{setup.destination.url}/a')")
    assert [file.name for file in setup.destination.store.files()] == ["a"]
    assert tally(setup.run()) == (1, 0, 0, 0)
    assert setup.destination.contents() == members | {".elt-dbt/x.zip.unzipped": b""}


def with_last_entry(archive, offset, layout, value):
    """Changes a field of the last member in the archive's index."""
    changed = bytearray(archive)
    struct.pack_into(layout, changed, archive.rindex(b"PK\x01\x02") + offset, value)
    return bytes(changed)


GOOD = ("good", b"1")
LINK = zipfile.ZipInfo("link")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16
BAD_ARCHIVES = {
    "parent": (zipped(GOOD, ("a/../../x", b"")), "would land outside"),
    "backslashes": (zipped(GOOD, ("..\\x", b"")), "would land outside"),
    "drive": (zipped(GOOD, ("C:\\x", b"")), "would land outside"),
    "linked folder": (zipped(GOOD, ("linked/x", b"")), "leads out of the destination"),
    "link": (zipped(GOOD, (LINK, b"good")), "is a symbolic link"),
    "receipt": (zipped(GOOD, (".elt-dbt/y.zip.unzipped", b"")), "is reserved"),
    "encrypted": (with_last_entry(zipped(GOOD, ("x", b"")), 8, "<H", 1), "is encrypted"),
    "bzip2": (zipped(GOOD, method=zipfile.ZIP_BZIP2), "other than deflate"),
    "twice": (zipped(GOOD, GOOD), "Two of its members need the name good"),
    "file and folder": (zipped(GOOD, ("good/x", b"")), "Two of its members need the name good"),
    "clash": (zipped(GOOD, ("there", b"other")), "there is already there, and differs"),
    "many": (zipped(*((name, b"") for name in "abcd")), "4 members, and max_members is 3"),
    "large": (zipped(GOOD, ("x", bytes(2 * MB))), "2.0 MB, and max_unzipped_mb is 1."),
    "lying": (with_last_entry(zipped(GOOD, ("x", bytes(2 * MB))), 24, "<I", 9), "Bad CRC"),
    "cut short": (zipped(GOOD)[:-30], "not a sound zip archive"),
}


@pytest.mark.parametrize("case", [*BAD_ARCHIVES, "absolute"])
def test_a_refused_archive_writes_nothing(between, tmp_path, case):
    (outside := tmp_path / "outside").mkdir()
    absolute = zipped(GOOD, (str(outside / "x"), b"")), "would land outside"
    archive, reason = BAD_ARCHIVES.get(case, absolute)
    setup = between(files={"x.zip": archive}, unzip=True, max_members=3, max_unzipped_mb=1)
    setup.destination.put({"there": b"kept"})
    Path(setup.destination.url, "linked").symlink_to(outside)
    assert reason in setup.run().message
    assert (setup.destination.contents(), list(outside.iterdir())) == ({"there": b"kept"}, [])


@pytest.mark.parametrize(
    ("settings", "status", "message"),
    [
        ({"to": None}, 2, "line 4: vendor needs the setting to."),
        ({"max_file": 1}, 2, "line 5: unknown key max_file. Did you mean max_files?"),
        ({"match": "*.csv"}, 2, "line 5: match is not a regular expression"),
        ({"match": "{{ '(' }}"}, 2, "match is not a regular"),
        ({"from": "in", "to": "./x/../in/"}, 2, "are the same place"),
        ({"from": "s3://lake/a", "to": "s3://lake/a/"}, 2, "are the same place"),
        ({"to": "gs://lake"}, 2, "`to` of transfer vendor in elt.yml must be a folder"),
        ({"from": "nowhere"}, 1, "Cannot list nowhere: No such file"),
    ],
)
def test_bad_settings(between, settings, status, message):
    result = between(**settings).cli()
    assert result.exit_code == status
    assert message in result.stderr


def test_an_unknown_name(between):
    assert "no transfer named vendr. Did you mean vendor?" in between().cli(name="vendr").stderr


@on_stores
def test_an_unknown_bucket(between):
    setup = between("s3", **{"from": "s3://no-such-bucket/in"})
    assert "bucket/in: The specified bucket does not exist (NoSuchBucket)." in setup.run().message
