"""The cases in tests/cases/models, for dimensions and mapped writes."""

import pytest

from support.marks import case_parameters, cases_to_play
from support.models import check_case, play, read_cases

CASES = [
    case for name in ("dimensions", "from_history", "maps") for case in read_cases(f"{name}.yml")
]


@pytest.fixture(scope="module")
def played(new_sandbox, engine, is_long):
    sandbox = new_sandbox()
    sandbox.warehouse.execute("create schema ods")
    return play(sandbox, cases_to_play(CASES, engine, is_long)), sandbox.warehouse.fold


@pytest.mark.parametrize("case", case_parameters(CASES))
def test_model_case(case, played):
    check_case(case, *played)
