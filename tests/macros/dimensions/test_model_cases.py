"""The cases in tests/cases/models, for dimensions and mapped writes."""

import pytest

from support.models import check_case, play, read_cases

CASES = [
    case for name in ("dimensions", "from_history", "maps") for case in read_cases(f"{name}.yml")
]


@pytest.fixture(scope="module")
def played(new_sandbox, engine):
    sandbox = new_sandbox()
    sandbox.warehouse.execute("create schema ods")
    cases = [case for case in CASES if engine in (case.engine or engine).split()]
    return play(sandbox, cases), sandbox.warehouse.fold


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_model_case(case, played):
    check_case(case, *played)
