"""The self-test: runs discover, run, show, undo and verify on test tables in a scratch project."""

from contextlib import ExitStack
from pathlib import Path

import yaml

from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.discover.command import discover
from elt_dbt.commands.doctor.lake import require_loadable
from elt_dbt.commands.doctor.report import Report
from elt_dbt.commands.doctor.scratch import scratch_folder
from elt_dbt.commands.doctor.story import read_story, time_of
from elt_dbt.commands.run import run
from elt_dbt.commands.show.command import Question, show
from elt_dbt.commands.undo import undo
from elt_dbt.commands.verify import verify
from elt_dbt.config import Lake
from elt_dbt.config.layout import Layout
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.lake.storage import open_lake
from elt_dbt.results import TableResult
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.selection import Selection

_MAIN, _LANDED = "changes", "bulk load"  # two of the tables in templates/self_test.yml


def run_self_test(
    report: Report, dbt: Dbt, schema: str, lake: Lake | None, is_lake_sound: bool
) -> None:
    """If the user has no `lake`, the scratch project's default lake is used."""
    with ExitStack() as cleanup:
        if lake:
            store = open_lake(lake, dbt.home or dbt.root)
            folder = cleanup.enter_context(scratch_folder(report, store))
            lake = lake.model_copy(update={"url": store.url_of(folder)})
        play = _Play(report, dbt, schema, lake or Lake())
        if problem := play.lake_problem() if is_lake_sound else "It needs a lake that works.":
            report.add(f"self-test, {_LANDED}", "skipped", problem)
            del play.story[_LANDED]
        play.tell()


class _Play:
    def __init__(self, report: Report, dbt: Dbt, schema: str, lake: Lake) -> None:
        self._report, self._dbt, self._schema, self._lake = report, dbt, schema, lake
        self.story = read_story(is_csv=lake.format == "csv")
        self._results: dict[tuple[str, int], TableResult] = {}

    def lake_problem(self) -> str | None:
        context = self._context()
        dbt = context.parsed()
        try:
            require_loadable(context, dbt)
        except ConfigError as error:
            return str(error)
        return None

    def tell(self) -> None:
        dbt = self._load(1)
        with self._report.checking("self-test, first load"):
            self._compare(dbt, _MAIN, [1])
            self._report.add("self-test, first load", "ok", "discover, run and show.")
        dbt = self._load(2)
        for name, table in self.story.items():
            with self._report.checking(f"self-test, {name}"):
                self._compare(dbt, name, [1, 2])
                self._report.add(f"self-test, {name}", "ok", table.shows)
        for name, step in (("undo", self._undo), ("verify", self._verify)):
            with self._report.checking(f"self-test, {name}"):
                self._report.add(f"self-test, {name}", "ok", step())

    def _context(self, day: int | None = None) -> CommandContext:
        context = CommandContext(self._dbt, time_of(day) if day else None, writes=True)
        context.config.lake = self._lake  # not written to elt.yml, since it may hold a key
        return context

    def _fill_sources(self, day: int) -> None:
        self._report.announce(f"self-test, the sources of day {day}")
        with self._context().session() as session:
            for name, table in self.story.items():
                if table.is_landed:
                    table.write_file(self._dbt.root / "files" / _table(name), day)
                elif not table.models:
                    rows = [[v if v is None else str(v) for v in row] for row in table.rows(day)]
                    types = table.types(day)
                    session.call("fill_test_source", name=_table(name), columns=types, rows=rows)

    def _discover(self, day: int) -> None:
        self._report.announce("self-test, discover")
        root, sources = self._dbt.root, {}
        for source, place in (("files", {"path": "files"}), ("tables", {"schema": self._schema})):
            tables = {
                _table(name): table.settings | table.days[day - 1].settings
                for name, table in self.story.items()
                if not table.models and table.is_landed == (source == "files")
            }
            if tables:
                sources[source] = {**place, "prefix": "", "tables": tables}
        _write(root / "elt.yml", yaml.safe_dump({"sources": sources}))
        context = self._context()
        found = discover(context.dbt(for_models=False), Layout.read(root), context.config, False)
        for table in found.tables:
            if table.status != "found":
                raise EltError(f"discover reports {table.table} as {table.status}: {table.message}")
        for own in self.story.values():
            for model, text in own.models.items():
                _write(root / f"models/{model}.sql", text)

    def _load(self, day: int) -> Dbt:
        self._fill_sources(day)
        self._discover(day)
        self._report.announce(f"self-test, the load of day {day}")
        context = self._context(day)
        result = run(context, Selection(), context.options(None))
        self._results |= {(table.name, day): table for table in result.tables}
        for error in result.errors:
            with self._report.checking(f"self-test, day {day}"):
                raise EltError(error)
        return context.parsed()

    def _compare(self, dbt: Dbt, name: str, days: list[int]) -> None:
        table, history = self.story[name], _history(name)
        for day in days:
            for model in table.models:
                if (first := self._results.get((model, day))) and first.status != "loaded":
                    _fail(f"On day {day}, {model} ended as {first.status}: {first.message}")
            _fail(table.wrong_outcome(day, self._results.get((history, day))))
        for day in days:
            shown = show(dbt, dbt.model(history), Question(as_of=time_of(day)), None)
            _fail(table.wrong_rows(day, shown.rows))

    def _undo(self) -> str:
        context, history = self._context(), _history(_MAIN)
        (table,) = undo(context, Selection([history]), None, lambda _: True).tables
        if table.status != "undone":
            _fail(f"It ended as {table.status}: {table.message}")
        dbt = context.parsed()
        shown = show(dbt, dbt.model(history), Question(as_of=time_of(2)), None)
        _fail(self.story[_MAIN].wrong_rows(1, shown.rows))
        return "The rows of day 1 are open again."

    def _verify(self) -> str:
        for table in verify(self._context(), Selection(), False, None).tables:
            if table.status not in ("ok", "skipped"):
                causes = [table.message or "", *(problem.message for problem in table.problems)]
                _fail(f"{table.name} is reported as {table.status}: {' '.join(causes).strip()}")
        return "Each table agrees with its rules and the audit."


def _table(name: str) -> str:
    return name.lower().replace(" ", "_") + "_test"


def _history(name: str) -> str:
    return f"{_table(name)}_hist"


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")


def _fail(fault: str | None) -> None:
    if fault:
        raise EltError(f"{fault} Unless that names a remedy, please send us this report.")
