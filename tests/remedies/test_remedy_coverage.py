"""A refusal without a case in cases/ fails here."""

import re

import pytest

from remedies.messages import discover_refusals, extract_refusals, stage_refusals, templates
from remedies.trials import all_cases, code_of, listed
from support.projects import REPOSITORY

FOLLOWED_IN = [name for *_, case in all_cases() for name in listed(case.get("followed_in", []))]


def test_every_code_has_a_case():
    assert {code_of(name) for _, name, _ in all_cases()} == {*templates(), "discover"}


@pytest.mark.parametrize(
    ("code", "refusals"),
    [
        ("bad_extract", extract_refusals),
        ("bad_extract", stage_refusals),
        ("discover", discover_refusals),
    ],
)
def test_every_refusal_without_a_code_has_a_case(code, refusals):
    """A case covers a message if its `says` words occur in that message and in no other."""
    texts, covered = set(refusals()), set()
    for _, name, case in all_cases():
        for words in listed(case.get("says", [])) if code_of(name) == code else []:
            fitting = {text for text in texts if words in text}
            covered |= fitting if len(fitting) == 1 else set()
    assert covered == texts != set()


@pytest.mark.parametrize("name", FOLLOWED_IN)
def test_a_test_that_a_case_names_exists(name):
    paths = (REPOSITORY / "tests").rglob("test_*.py")
    assert any(re.search(rf"^def {name}\(", path.read_text("utf-8"), re.M) for path in paths)
