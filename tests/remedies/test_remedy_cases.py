"""Each remedy in cases/ is in its refusal's message, and leads to a load."""

from collections import Counter
from functools import cache

import pytest

from remedies.messages import is_message_of
from remedies.player import is_expected, play
from remedies.trials import REFUSAL_DAY, all_trials, listed
from support.engines import engine_of, parameters


@pytest.fixture(scope="module")
def stories_of(request, engine, new_sandbox):
    """Plays a file's trials on first use. Only selected trials are played, so -k is quick."""
    items = [item for item in request.session.items if item.module is request.module]
    trials = [parameters(item)["trial"] for item in items if engine_of(item) == engine]
    return cache(lambda file: play(new_sandbox(), [t for t in trials if t.file == file]))


def as_parameter(trial):
    marks = [pytest.mark.long] if trial.is_long else []
    return pytest.param(trial, id=f"{trial.file}: {trial.case}: {trial.remedy}", marks=marks)


def texts(rows):
    return Counter(tuple(map(str, row)) for row in rows)


@pytest.mark.needs("time")
@pytest.mark.parametrize("trial", list(map(as_parameter, all_trials())))
def test_the_remedy_works(trial, engine, stories_of):
    story = stories_of(trial.file)[trial]
    for number, step in trial.steps.items():
        status, message = story.outcomes[number]
        assert is_expected(step, status), f"{status} on day {number}: {message}"
        for words in listed(step.get("says", [])):
            assert words in message
    if trial.code != "discover":
        assert is_message_of(trial.code, story.outcomes[REFUSAL_DAY][1])
    assert story.outcomes[trial.last_day][0] == "loaded"
    assert texts(story.rows) == texts(trial.steps[trial.last_day]["holds"])
