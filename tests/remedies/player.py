"""Runs the trials of trials.py in one project, day by day. Equal arguments share one run."""

import json
import shlex
from collections import defaultdict
from dataclasses import dataclass, field

from elt_dbt.project import InternalProject
from remedies.contents import content_of
from support.models import prefixed
from support.projects import day, model
from support.sources import put
from support.warehouses import table_sql

SUCCESSES = ("loaded", "landed", "adopted", "undone", "corrected")
OLD_COLUMNS = "id int, v text, valid_from timestamp, valid_to timestamp"


@dataclass
class Story:
    """What happened in a trial, up to the first step with an unexpected status."""

    outcomes: dict = field(default_factory=dict)  # by day, the status and the message
    rows: list | None = None


def is_expected(step, status):
    return status == step["status"] if "status" in step else status in SUCCESSES


def play(sandbox, trials):
    sandbox.warehouse.execute("create schema ods")
    stories, in_force = {trial: Story() for trial in trials}, defaultdict(dict)
    for number in sorted({number for trial in trials for number in trial.steps}):
        steps = {trial: trial.steps[number] for trial in trials if number in trial.steps}
        for trial, step in steps.items():
            arrange(sandbox, in_force[trial], step)
        is_stale = any(needs_discovery(in_force[trial], step) for trial, step in steps.items())
        in_force |= steps
        outcomes = discover(sandbox, in_force, steps) if is_stale else {}
        outcomes |= act(sandbox, number, {t: s for t, s in steps.items() if t not in outcomes})
        for trial, step in steps.items():
            stories[trial].outcomes[number] = status, _ = outcomes[trial]
            if not is_expected(step, status):
                trials = [each for each in trials if each is not trial]
            elif number == trial.last_day:
                stories[trial].rows = sandbox.warehouse.rows(step["reads"])
    return stories


def differs(before, step, *keys):
    return any(before.get(key) != step.get(key) for key in keys)


def needs_discovery(before, step):
    return "sources" in step and differs(before, step, "sources", "files")


def files_of(step):
    files = dict(step.get("files", {}))
    if "select" in step:
        meta = prefixed(step.get("meta", {}))
        files[f"models/{step['model']}.sql"] = model(step["select"], **step["config"], meta=meta)
    return files


def arrange(sandbox, before, step):
    if "rows" in step and differs(before, step, "columns", "rows"):
        sandbox.warehouse.execute(table_sql(step["source"], step["columns"], step["rows"]))
    if differs(before, step, "old"):
        sandbox.warehouse.execute(table_sql(f"{step['source']}_old", OLD_COLUMNS, step["old"]))
    if "sql" in step:
        sandbox.warehouse.execute(step["sql"])
    old, new = files_of(before), files_of(step)
    for path in old.keys() - new.keys():
        (sandbox.root / path).unlink()
    for path in [path for path in new if new[path] != old.get(path)]:
        if path.startswith("models/"):
            sandbox.write(path, new[path])
        else:
            put(sandbox, {path: content_of(new[path])})


def discover(sandbox, in_force, steps):
    """Runs discover, and returns the outcomes of the trials in which it refused a table."""
    sources = {k: v for step in in_force.values() for k, v in step.get("sources", {}).items()}
    sandbox.write("elt.yml", {"sources": sources})
    refused = [table for table in sandbox.project.discover().tables if table.status == "refused"]
    return {
        trial: ("refused", table.message)
        for trial, step in steps.items()
        for table in refused
        if table.source in step.get("sources", {})
    }


def act(sandbox, number, steps):
    outcomes, runs = {}, defaultdict(list)
    for trial, step in steps.items():
        if "command" in step:
            outcomes[trial] = call(sandbox, step["command"])
        else:
            runs[json.dumps({"as_of": number} | step.get("run", {}), sort_keys=True)].append(trial)
    for arguments, trials in runs.items():
        models = [name for t in trials for name in [steps[t]["model"], *steps[t].get("beside", [])]]
        results = run(sandbox, models, **json.loads(arguments))
        for trial in trials:
            outcomes[trial] = results.get(steps[trial]["model"], ("absent", ""))
    return outcomes


def run(sandbox, models, as_of, threads=None, vars=None, **arguments):
    project = InternalProject(sandbox.root, threads=threads, vars=vars)
    time = day(as_of) if isinstance(as_of, int) else as_of
    select = [f"+{name}" for name in models]
    result = project.run(as_of=None if as_of == "now" else time, select=select, **arguments)
    return {table.name: (table.status, table.message or "") for table in result.tables}


def call(sandbox, command):
    """A command that stops on an error counts as refused."""
    document = json.loads(sandbox.cli(*shlex.split(command), "--json").stdout)
    if "error" in document:
        return "refused", document["error"]
    (table,) = document.get("tables", [document])
    messages = [each["message"] or "" for each in [table, *table.get("problems", [])]]
    return table["status"], " ".join(messages).strip()
