"""Any change to how the runner calls the macros must raise the package's contract number."""

import re
from pathlib import Path

import yaml

from elt_dbt.config.templating.portable import PASSED_ON
from elt_dbt.warehouse.package.copy import Copy
from support.projects import REPOSITORY

RUNNER = REPOSITORY / "python_runner/elt_dbt"
RECORD = Path(__file__).with_name("contracts.yml")


def interface():
    """The macros that the runner's code names, with their arguments, and the vars that it sets."""
    python = "".join(path.read_text() for path in RUNNER.rglob("*.py"))
    macros = "".join(path.read_text() for path in (REPOSITORY / "macros").rglob("*.sql"))
    calls = re.findall(r'\.(?:call|report|operation)\(\s*"(\w+)"', python)
    chosen = re.findall(r'"(\w+)"', "".join(re.findall(r"^ +macro = (.*)", python, re.M)))
    given = re.findall(r'\|= {"(_?elt_\w+)"', python)
    given += re.findall(r'"(_elt_\w+)":', (RUNNER / "ingest/rounds.py").read_text())
    signatures = dict(re.findall(r"{%-? *macro (\w+)\((.*?)\) *-?%}", macros, re.S))
    assert set(calls) <= signatures.keys()
    return {
        "macros": {
            name: re.findall(r"(?:^|,)\s*(\w+)", signatures[name])
            for name in sorted({*calls, *chosen} & signatures.keys())
        },
        "vars": sorted(
            {*re.findall(r"(?:with_late|tell_macros)\((\w+)=", python), *given, PASSED_ON}
        ),
    }


def test_the_contract_number_is_raised_with_each_change():
    contracts = yaml.safe_load(RECORD.read_bytes())
    assert Copy.own().contract == max(contracts)
    assert interface() == contracts[max(contracts)], (
        f"Raise the number in macros/common/runner_contract.sql, and add it to {RECORD.name}."
    )
