"""Reads the files in cases/. A case provokes a refusal, and lists the remedies in its message.

A trial provokes the refusal and follows one of those remedies, on tables of its own.

A case is named `code` or `code/variant`. The code is one of refusals.sql, or `discover`.
    loads       steps that come first, and must succeed
    provoke     the step that is refused. If it is absent, a plain run is refused.
    says        a fragment of the message. It must match only one of the runner's refusals.
    remedies    maps each remedy, as the message words it, to the steps that carry it out
    engine      where it runs, if DuckDB cannot provoke it
    long        true if only `make test-long` has the time for it
    followed_in instead of steps, the names of the Python tests that follow the remedies

A file's `defaults`, a case and each step may set the following keys, which also apply to all later
steps. Mappings are merged, and a null removes an entry.
    columns, rows           of the table {source}
    old                     the id, v, valid_from and valid_to of each row of {source}_old
    model                   the name of the model that is loaded, whose table is {table}
    select, config, meta    its SQL, its config and its elt_ settings, unless discover writes it
    beside                  further models that each run selects
    sources                 entries of elt.yml. If they or `files` change, discover runs.
    table                   short for the settings of the table t in the source {name}
    files                   by path, a text or a recipe of contents.py
    reads, holds            a query, and the rows that it must give once the remedy has loaded

Each step is one day. It applies the keys above, and then loads the model with its parents. These
keys apply to a single step:
    sql         runs first
    run         arguments of the run, or `threads` or `vars`. `as_of` is a day, a time or `now`.
    command     a command line in place of the run. If a remedy ends with one, a run follows.
    status      the expected status, if the step is not meant to succeed
    says        words of its message

{name} is unique to the trial. Put it in the name of everything that the trial creates.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

LASTING = {"columns", "rows", "model", "select", "config", "meta", "sources", "files"}
LASTING |= {"old", "table", "beside", "reads", "holds"}
OF_A_STEP = {"sql", "run", "command", "status", "says"}
OF_A_CASE = {"loads", "provoke", "says", "remedies", "engine", "long", "followed_in"}
REFUSAL_DAY = 10


@dataclass(frozen=True, eq=False)
class Trial:
    file: str
    case: str
    remedy: str
    name: str
    engine: str
    is_long: bool
    steps: dict  # by day, each with all the values that are in force

    @property
    def code(self):
        return code_of(self.case)

    @property
    def last_day(self):
        return max(self.steps)


def code_of(case_name):
    return case_name.partition("/")[0]


def listed(value):
    return value if isinstance(value, list) else [value]


def merged(old, new):
    if not isinstance(new, dict):
        return new
    old = old if isinstance(old, dict) else {}
    return {k: merged(old.get(k), v) for k, v in (old | new).items() if v is not None}


def spelled(value, words):
    if isinstance(value, dict):
        return {spelled(k, words): spelled(v, words) for k, v in value.items()}
    if isinstance(value, list):
        return [spelled(item, words) for item in value]
    if isinstance(value, str):
        return re.sub(r"{(\w+)}", lambda match: words.get(match[1], match[0]), value)
    return value


def only(keys, mapping):
    return {key: value for key, value in mapping.items() if key in keys}


def with_table(state):
    sources = {"{name}": {"tables": {"t": state.get("table")}}}
    return merged(state, {"sources": sources}) if "table" in state else state


def steps_by_day(name, state, case, words):
    remedy = listed(case["remedies"][words])
    provoke = case.get("provoke", {}) | {"status": "refused"}
    provoke["says"] = [*listed(case.get("says", [])), words]
    loads, steps = case.get("loads", []), {}
    in_order = [*loads, provoke, *remedy, *([{}] if "command" in remedy[-1] else [])]
    for number, step in enumerate(in_order, REFUSAL_DAY - len(loads)):
        assert set(step) <= LASTING | OF_A_STEP, f"{name} has an unknown key in {step}"
        state = merged(state, only(LASTING, step))
        model = spelled(state["model"], {"name": name})
        names = {"name": name, "model": model, "source": f"raw.{name}", "table": f"ods.{model}"}
        whole = with_table(state) | only(OF_A_STEP, step) | {"source": "{source}"}
        steps[number] = spelled(whole, names)
    return steps


@cache
def case_files():
    paths = sorted(Path(__file__).with_name("cases").glob("*.yml"))
    return {path.stem: yaml.safe_load(path.read_bytes()) for path in paths}


def all_cases():
    for file, cases in case_files().items():
        for name, case in cases.items():
            if name != "defaults":
                assert set(case) <= LASTING | OF_A_CASE, f"{name} has an unknown key"
                assert case.get("remedies") or case.get("followed_in"), f"{name} has no remedy"
                yield file, name, case


def all_trials():
    remedies = [(*each, words) for each in all_cases() for words in each[2].get("remedies", {})]
    for number, (file, title, case, words) in enumerate(remedies):
        name = f"{code_of(title)}_{number}"
        state = merged(case_files()[file]["defaults"], only(LASTING, case))
        steps = steps_by_day(name, state, case, words)
        engine, is_long = case.get("engine", "duckdb"), case.get("long", False)
        yield Trial(file, title, words, name, engine, is_long, steps)
