"""A simulated user who meets random events, and does only what the messages say."""

import json
import random
import re
import shutil
from collections import Counter
from contextlib import contextmanager, suppress
from copy import deepcopy
from itertools import count

import pytest

from elt_dbt.lake.storage.store import Store
from lifecycle.walk.model import FIRST_PERSON, Deltas, days_in
from lifecycle.walk.world import DAYS_AGO, TABLES, World, time_of
from support.sources import in_sqlite

# The relative frequency of each event.
EVENTS = {
    "run": 10, "land": 3, "load": 2, "drift": 1, "bad_row": 1, "kill": 4, "undo": 3, "back_up": 3,
    "restore": 4, "rebuild": 2, "rename": 2, "expire": 2, "lose_lake": 1, "lose_audit": 1,
    "lose_lock": 1, "clear_files": 2, "use_dev": 3, "prune": 3, "correct": 3, "erase": 3,
}  # fmt: skip


class Killed(BaseException):
    pass


class Walker:
    def __init__(self, sandbox, seed, monkeypatch):
        self.world, self.chance, self.setenv = (
            World(sandbox),
            random.Random(seed),
            monkeypatch.setenv,
        )
        self.sandbox, self.project, self.dev = sandbox, sandbox.project, sandbox.other_target("dev")
        self.day, self.is_wide, self.backup = 0, False, None
        self.backed_up_rewrites = {}
        self.story, self.remedies, self.unstaged_loads = [], Counter(), set()
        self.setenv("PLACE", "prod")
        self.advance()
        self.world.configure()
        self.run_with_remedies(self.project.run)

    def step(self):
        (event,) = self.chance.choices(list(EVENTS), EVENTS.values())
        self.story.append(f"day {self.day}: {event}")
        getattr(self, event)()
        self.check()

    def check(self):
        self.unstaged_loads |= self.world.unstaged_loads()
        for table, model in self.world.models.items():
            with self.naming(table):
                model.check(self.world.versions(table), self.world.loaded_days(table))
                assert {v for _, v, *_ in self.world.versions(table, "dev")} <= {"0"}

    @contextmanager
    def naming(self, table):
        try:
            yield
        except AssertionError as error:
            error.add_note(f"In {table}, after:\n" + "\n".join(self.story))
            raise

    def advance(self):
        self.day += 1
        for table, model in self.world.models.items():
            rows = model.advance(self.day, self.chance)
            self.world.deliver("prod", table, self.day, rows, self.is_wide)

    def run_with_remedies(self, command, reads=True, **flags):
        """Repeats the command, and follows each refusal's remedy, until everything is loaded."""
        evident = self.write_off(reads)
        for _ in range(12):
            result = command(as_of=time_of(self.day), **flags)
            self.check()
            stopped = {
                t.name: t.message for t in result.tables if t.status in ("refused", "failed")
            }
            if not stopped:
                break
            for table, name in self.world.names.items():
                if message := stopped.get(f"{name}_hist"):
                    evident.discard(table)
                    self.follow(table, message)
        ran = {table.name for table in result.tables if table.status == "loaded"}
        with self.naming("all"):
            assert not stopped, f"the remedies have not helped: {stopped}"
            assert not {t for t in evident if f"{self.world.names[t]}_hist" in ran}, "a gap passed"
        for table, model in self.world.models.items() if reads else []:
            with self.naming(table):
                model.check_complete(self.world.versions(table))

    def write_off(self, reads):
        """Stops expecting lost days. Returns the tables whose gap the product must detect."""
        world, evident = self.world, set()
        for table, model in world.models.items():
            if isinstance(model, Deltas):
                versions, archived = world.versions(table), world.in_lake(table, "archive")
                kept = archived | world.in_lake(table, "landing") | {*world.files(table)}
                if model.write_off(versions, kept | ({self.day} if reads else set()), archived):
                    evident.add(table)
                # The product forgets an undo if a restored warehouse has the load again, and either
                # the lake's .undone file or the load's audit row is gone.
                known = world.in_lake(table, pattern="*.undone") & world.loaded_days(table)
                model.due |= days_in(versions) - (model.undone & known)
        return evident

    def follow(self, table, message):
        self.story.append(f"  {table}: {message}")
        with self.naming(table):
            assert not all(line.startswith("  ") for line in self.story[-25:]), "it is stuck"
        world, select = self.world, f"{self.world.names[table]}_hist"
        if found := re.search(
            r"run elt-dbt backfill (\w+)( --select \w+ --allow-gaps)?\.", message
        ):
            remedy, before = (
                "backfill" + " --allow-gaps" * bool(found[2]),
                world.loaded_days(table),
            )
            result = self.project.backfill(found[1], select=select, allow_gaps=bool(found[2]))
            if found[2] and table == "marked":
                world.models[table].waived |= world.loaded_days(table) - before
            if not result.ok:
                self.follow(table, result.tables[0].message)
        elif f"elt-dbt undo --select {select}" in message:
            remedy = "undo"
            self.sandbox.undo(select)
        elif found := re.search(r'skip_when: (".*?[^\\]")', message):
            remedy, world.settings[table]["skip_when"] = "skip_when", json.loads(found[1])
            world.configure()
        elif f"run elt-dbt run --select {select} --allow-gaps" in message:
            remedy = "run --allow-gaps"
            self.advance()
            self.write_off(reads=True)
            self.project.run(as_of=time_of(self.day), select=select, allow_gaps=True)
            self.run_with_remedies(self.project.run)
        elif "rename the history's table and run backfill" in message:
            remedy = "rebuild"
            world.warehouse.execute(f"drop table ods.{select}")
            world.models[table].rewrites = world.models[table].rewrites.rebuilt()
            self.project.backfill(TABLES[table][0], select=select)
        elif found := re.match(r"(\S+) was read for .* Otherwise delete that folder", message):
            remedy = "delete"
            shutil.rmtree(world.root / found[1])
        elif re.search("Run again (to extract all rows|with a later)|for the target dev", message):
            remedy = "run"  # also if the lake has only dev's batches to rebuild from
            self.run()
        else:
            with self.naming(table):
                raise AssertionError(f"No remedy is known for: {message}")
        self.remedies[remedy] += 1

    def run(self):
        self.advance()
        self.run_with_remedies(self.project.run)

    def land(self):
        self.advance()
        result = self.project.run(as_of=time_of(self.day), land_only=True)
        with self.naming("all"):
            assert result.ok, result.tables

    def load(self):
        """Loads the waiting landings, as on a machine that cannot reach the sources."""
        rows = self.world.models["near"].held[self.day]
        self.world.deliver("prod", "near", self.day, rows)
        self.run_with_remedies(self.project.run, reads=False, load_only=True)

    def drift(self):
        self.is_wide = not self.is_wide
        self.run()

    def bad_row(self):
        self.advance()
        in_sqlite(self.sandbox, "insert into purged (id, v) values (9, '9')", "prod/db.sqlite")
        self.project.run(as_of=time_of(self.day), land_only=True)
        self.run()

    def kill(self):
        """Kills the run at a random write to the lake. The scheduler may retry it."""
        real, writes, last = Store._calling, count(), self.chance.randrange(45)

        def calling(store, verb, key):
            is_change = verb in ("write", "delete") and not key.startswith("_runs")
            if is_change and next(writes) >= last:
                raise Killed
            return real(store, verb, key)

        self.advance()
        self.write_off(reads=True)
        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            patch.setattr(Store, "_calling", calling)
            self.project.run(as_of=time_of(self.day))
        if self.chance.random() < 0.5:
            self.check()
            self.run_with_remedies(self.project.run)

    def undo(self):
        table = self.chance.choice(list(TABLES))
        if days := self.world.loaded_days(table):
            (undone,) = self.sandbox.undo(f"{self.world.names[table]}_hist").values()
            if undone.status == "refused" and max(days) <= self.world.models[table].rewrites.until:
                assert re.search("was (erased|pruned|corrected) on", undone.message)
                return
            assert undone.status == "undone", undone.message
            if file := self.world.files(table).get(max(days)):
                file.unlink()
            if isinstance(model := self.world.models[table], Deltas):
                model.due.discard(max(days))
                model.undone.add(max(days))

    def back_up(self):
        self.sandbox.warehouse.save()
        self.sandbox.warehouse.hold()
        self.backup = dict(self.world.names)
        self.backed_up_rewrites = {t: deepcopy(m.rewrites) for t, m in self.world.models.items()}

    def restore(self):
        if not self.backup:
            return self.back_up()
        self.sandbox.warehouse.restore()
        self.sandbox.warehouse.hold()
        for table, name in self.backup.items():
            self.rename_tables(name, self.world.names[table])
        for table, model in self.world.models.items():
            model.rewrites = deepcopy(self.backed_up_rewrites[table])
            if isinstance(model, Deltas):  # days that were lost before the backup stay lost
                days = days_in(self.world.versions(table))
                model.due = {day for day in model.due if day in days or day > max(days, default=0)}
        return None

    def rebuild(self):
        table = self.chance.choice([table for table in TABLES if table != "near"])
        name = self.world.names[table]
        self.story[-1] += f" {table}"
        self.sandbox.warehouse.execute(
            f"drop table if exists ods.{name}_hist; drop table if exists ods.{name}_log"
        )
        self.world.models[table].rewrites = self.world.models[table].rewrites.rebuilt()
        self.run_with_remedies(
            lambda **flags: self.project.backfill(TABLES[table][0], **flags),
            reads=False,
            select=f"{name}_hist",
        )

    def rename(self):
        table = self.chance.choice(list(TABLES))
        old, new = self.world.names[table], f"{table}_{len(self.story)}"
        self.story[-1] += f" {table}"
        self.world.names[table] = new
        self.world.configure()
        self.rename_tables(old, new)
        if (folder := self.world.root / "lake" / old).exists():
            folder.rename(folder.with_name(new))

    def rename_tables(self, old, new):
        for suffix in ("hist", "log") if old != new else ():
            self.sandbox.warehouse.execute(
                f"alter table if exists ods.{old}_{suffix} rename to {new}_{suffix}"
            )

    def expire(self):
        self.setenv("KEEP", str(DAYS_AGO - self.day + self.chance.randrange(3)))
        self.run()
        self.setenv("KEEP", "0")

    def lose_lake(self):
        shutil.rmtree(self.world.root / "lake", ignore_errors=True)
        for table in ("dated", "dated_delta"):  # only the lake recorded their erasures
            self.world.models[table].rewrites.gone.clear()
            if self.backup:
                self.backed_up_rewrites[table].gone.clear()

    def lose_audit(self):
        self.sandbox.warehouse.execute("drop table if exists ods.elt_loads")

    def lose_lock(self):
        self.advance()
        self.write_off(reads=True)
        (self.world.root / "elt.lock").unlink()
        assert not self.project.run(as_of=time_of(self.day)).ok
        shutil.rmtree(self.world.root / "models/elt")
        self.world.configure()
        self.run_with_remedies(self.project.run)

    def clear_files(self):
        """The vendor deletes its older files, once they have been loaded."""
        for table in ("dated", "dated_delta"):
            until = max(self.world.loaded_days(table), default=0)
            for day, file in self.world.files(table).items():
                if day < until:
                    file.unlink()

    def use_dev(self):
        """Runs the dev target, with its own sources and the same lake. Its loads may fail."""
        for table in set(TABLES) - {"near"}:
            self.world.deliver("dev", table, self.day, {7: "0"})
        self.setenv("PLACE", "dev")
        self.dev.project.run(
            as_of=time_of(self.day),
            land_only=self.chance.random() < 0.5,
            exclude=f"{self.world.names['near']}_hist",
        )
        self.setenv("PLACE", "prod")

    def prune(self):
        table, model, versions = self.about_to_rewrite()
        day = self.chance.randint(1, self.day)
        self.rewrite(table, "prune", f"--before={time_of(day)}")
        model.rewrites.complete_from = max(model.rewrites.complete_from, day)
        self.expect(table, [each for each in versions if not each[3] or each[3] > day])

    def correct(self):
        """Corrects a closed version, or the first day of the row that never changes."""
        table, model, versions = self.about_to_rewrite()
        chosen = [each for each in sorted(versions, key=str) if each[3] or each[0] == 0]
        chosen = [each for each in chosen if each[2] < self.day and not model.is_erased(each[0])]
        if not chosen:
            return
        old = key, v, start, end = self.chance.choice(chosen)
        new = key, str(1000 + len(self.story)), start, end or start + 1
        span = f"--from={time_of(start)}", f"--to={time_of(new[3])}"
        self.rewrite(table, "correct", f"--key={key}", f"--set=v={new[1]}", *span)
        model.rewrites.corrections.append(new)
        rest = [] if end else [(key, v, new[3], None)]
        self.expect(table, [each for each in versions if each != old] + [new, *rest])

    def erase(self):
        """Erases the current person's key, and earlier ones that a restore may have brought back.

        The source no longer has these keys on the next day.
        """
        table, model, versions = self.about_to_rewrite()
        model.person += 1
        keys = range(FIRST_PERSON, model.person)
        self.rewrite(table, "erase", *(f"--key={key}" for key in keys))
        model.rewrites.gone |= {*keys}
        self.expect(table, [each for each in versions if each[0] not in keys])

    def about_to_rewrite(self):
        self.run()
        table = self.chance.choice(list(TABLES))
        return table, self.world.models[table], self.world.versions(table)

    def rewrite(self, table, command, *flags):
        name = f"{self.world.names[table]}_hist"
        self.story.append(f"{command} {name} {' '.join(flags)}")
        (before,) = self.sandbox.verify(name).values()
        result = self.sandbox.cli(command, name, *flags, "--yes")
        (after,) = self.sandbox.verify(name).values()
        with self.naming(table):
            assert result.exit_code == 0, result.output
            assert after.status == "ok" or before.status != "ok", after.problems
        self.world.models[table].rewrites.until = self.day

    def expect(self, table, versions):
        with self.naming(table):
            assert Counter(self.world.versions(table)) == Counter(versions)
