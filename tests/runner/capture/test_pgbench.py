"""Capture under pgbench traffic, with runs that are killed, checked against a log from triggers."""

import os
import random
import subprocess
from collections import defaultdict
from contextlib import contextmanager, suppress
from datetime import UTC, timedelta
from pathlib import Path
from time import monotonic

import pytest

from support.projects import OPEN
from support.warehouses import find_initdb

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

KILLS = int(os.environ.get("ELT_CAPTURE_KILLS", "5"))
RATE = os.environ.get("ELT_CAPTURE_RATE", "100")  # transactions a second
TABLES = {"accounts": "a", "tellers": "t", "branches": "b"}
SCRIPTS = {
    # The account is updated twice, so it has an intermediate state that must not be captured.
    "pay@20": """
        \\set a random(1, 300)
        \\set t random(1, 10)
        \\set delta random(-50, 50)
        begin;
        with paid as (update pgbench_accounts set abalance = abalance + :delta + 1 where aid = :a
            returning 1) select count(*) as found from paid \\gset
        update pgbench_accounts set abalance = abalance - 1 where aid = :a and :found = 1;
        update pgbench_tellers set tbalance = tbalance + :delta * :found where tid = :t;
        update pgbench_branches set bbalance = bbalance + :delta * :found;
        end;
    """,
    "close@2": """
        \\set a random(1, 300)
        begin;
        with gone as (delete from pgbench_accounts where aid = :a returning abalance)
            select coalesce(sum(abalance), 0) as paid from gone \\gset
        update pgbench_tellers set tbalance = tbalance - :paid where tid = 1;
        update pgbench_branches set bbalance = bbalance - :paid;
        end;
    """,
    "open@4": """
        \\set a random(1, 300)
        insert into pgbench_accounts values (:a, 1, 0) on conflict do nothing;
    """,
    "renumber@2": """
        \\set a random(1, 300)
        update pgbench_accounts set aid = nextval('numbers') where aid = :a;
    """,
    "regret@2": "begin;\nupdate pgbench_branches set bbalance = 7777777;\nrollback;",
}
TRIGGER = """
    create function note_{table}() returns trigger language plpgsql as $$ begin
        if tg_op = 'DELETE' or tg_op = 'UPDATE' and old.{0}id <> new.{0}id then
            insert into record (name, id) values ('{table}', old.{0}id);
        end if;
        if tg_op <> 'DELETE' then
            insert into record (name, id, balance) values ('{table}', new.{0}id, new.{0}balance);
        end if;
        return null;
    end $$;
    create trigger noting after insert or update or delete on pgbench_{table}
        for each row execute function note_{table}();
    insert into record (name, id, balance) select '{table}', {0}id, {0}balance from pgbench_{table};
"""
RECORD = """
    delete from pgbench_accounts where aid > 300; create sequence numbers start 1000;
    create table record (
        step serial, xid bigint default txid_current(), name text, id int, balance int
    );
"""
# The last change that each transaction made to each row, which is the state that it committed.
COMMITTED = """
    select name, id, balance, pg_xact_commit_timestamp(xmin) from record
    where step in (select max(step) from record group by xid, name, id) order by step
"""


def pgbench(app, *arguments):
    login = ["-h", "127.0.0.1", "-p", str(app.port), "-U", "postgres", app.database]
    command = [Path(find_initdb()).with_name("pgbench"), *arguments, *login]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


@contextmanager
def traffic(app, folder):
    scripts = []
    for name, script in SCRIPTS.items():
        (folder / name.partition("@")[0]).write_text(script)
        scripts += ["-f", folder / name]
    with pgbench(app, "-n", "-c", "4", "-T", "9999", "-R", RATE, *scripts) as process:
        try:
            yield
            assert process.poll() is None
        finally:
            process.kill()
        assert "error" not in process.stderr.read()
    app.execute(
        "select pg_terminate_backend(pid, 60000) from pg_stat_activity"
        " where application_name = 'pgbench' and datname = current_database()"
    )


def recorded(app):
    """For each row, its states with their commits' times. None stands for a delete."""
    states = defaultdict(list)
    for table, id, balance, time in app.rows(COMMITTED):
        if balance != (states[table, id][-1][0] if states[table, id] else None):
            states[table, id].append((balance, time.astimezone(UTC).replace(tzinfo=None)))
    return states


def captured(app):
    states = defaultdict(list)
    for table, letter in TABLES.items():
        for id, balance, start, end in app.sandbox.warehouse.rows(
            f"select {letter}id, {letter}balance, valid_from, valid_to"
            f" from ods.s_pgbench_{table}_hist order by valid_from"
        ):
            own = states[table, id]
            own[-1:] = [state for state in own[-1:] if state != (None, start)]
            own += [(balance, start), *[(None, end)] * (end != OPEN)]
    return states


def test_histories_equal_the_record_of_triggers(app, sandbox, tmp_path):
    with pgbench(app, "-i", "-q") as process:
        assert process.wait() == 0
    app.execute(RECORD + "".join(TRIGGER.format(c, table=table) for table, c in TABLES.items()))
    app.configure(capture="log", include=[f"pgbench_{table}" for table in TABLES])
    seeded = random.Random(int(os.environ.get("ELT_CAPTURE_SEED", "1")))
    with traffic(app, tmp_path):
        assert app.capture("setup").ok
        begun, started = sandbox.project.run().as_of.replace(tzinfo=None), monotonic()
        assert sandbox.start("elt-dbt", "run").wait() == 0
        seconds = monotonic() - started
        for _ in range(KILLS):
            with sandbox.start("elt-dbt", "run") as run, suppress(subprocess.TimeoutExpired):
                try:
                    assert run.wait(seeded.uniform(0.4, 1) * seconds) == 0, run.stdout.read()
                finally:
                    run.kill()
    assert {result.status for result in app.run().values()} == {"loaded"}
    assert (app.warnings, app.verdicts()) == ([], {("ok",)})

    found, expected = captured(app), recorded(app)
    exact = [
        assert_same_states(found.pop(row, []), states, begun) for row, states in expected.items()
    ]
    assert not found
    assert sum(exact) > 100
    assert_balances_agree(sandbox)


def assert_same_states(found, expected, begun):
    """Checks a row's captured states against the recorded ones.

    The first run, at `begun`, must have the state as of its snapshot. Returns how many later states
    are dated exactly at their commit.
    """
    later = [state for state in found if state[1] > begun]
    before, after = expected[: len(expected) - len(later)], expected[len(expected) - len(later) :]
    assert [balance for balance, _ in later] == [balance for balance, _ in after]
    first = [balance for balance, time in found if time == begun]
    assert first == [balance for balance, _ in before[-1:] if balance is not None]
    assert all(time <= begun for _, time in before)
    delays = [ours - theirs for (_, ours), (_, theirs) in zip(later, after, strict=True)]
    assert all(delay >= timedelta() for delay in delays)
    return delays.count(timedelta())


def assert_balances_agree(sandbox):
    """Accounts, tellers and branches must have equal totals at every point in the history."""
    entries = " union all ".join(
        f"select {side} as moment, '{letter}' as kind, {sign}{letter}balance as amount"
        f" from ods.s_pgbench_{table}_hist"
        for table, letter in TABLES.items()
        for side, sign in [("valid_from", ""), ("valid_to", "-")]
    )
    sums = ", ".join(
        f"sum(sum(case when kind = '{c}' then amount else 0 end)) over (order by moment)"
        for c in TABLES.values()
    )
    totals = sandbox.warehouse.rows(f"select {sums} from ({entries}) group by moment")
    assert len(set(totals)) > 20
    assert [row for row in totals if len(set(row)) > 1] == []
