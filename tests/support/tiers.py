"""A pytest plugin that chooses the tests of a tier, and says what it has left out."""

import os
import random
from collections import Counter

import pytest

from support.engines import engine_of
from support.needs import lacking_in_quick_tier
from support.projects import PROGRAMS
from support.warehouses import find_initdb

LEFT_OUT = pytest.StashKey[dict]()


def pytest_addoption(parser):
    parser.addoption(
        "--tier",
        choices=["quick", "rest", "all", "long"],
        default="all",
        help="quick needs only Python, rest is all but quick, and long runs every case and step",
    )


def pytest_configure(config):
    if config.option.account and config.option.tier == "quick":
        raise pytest.UsageError("make test has no cloud adapter. Give --account to make test-all.")


def runs_long(config):
    """A real warehouse may differ anywhere, so an account gets every case."""
    return config.option.tier == "long" or bool(config.option.account)


@pytest.fixture(scope="session")
def is_long(request):
    """Whether a test should run all of its steps, and not only a sample."""
    return runs_long(request.config)


@pytest.fixture
def sample(request, is_long):
    """Picks `size` of the steps, or all of them in a long run. The test's name is the seed."""

    def sample(steps, size):
        if is_long or len(steps) <= size:
            return steps
        chance = random.Random(request.node.name.partition("@")[0])
        return [steps[n] for n in sorted(chance.sample(range(len(steps)), size))]

    return sample


def is_only_long(item):
    engine = engine_of(item)
    return any(engine in mark.kwargs.get("on", [engine]) for mark in item.iter_markers("long"))


def is_in_tier(item, config):
    if is_only_long(item) and not runs_long(config):
        return False
    is_quick = not lacking_in_quick_tier(item)
    return {"quick": is_quick, "rest": not is_quick}.get(config.option.tier, True)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items, config):
    """Runs after -k and -m, so that only tests that were asked for count as left out."""
    others = [item for item in items if not is_in_tier(item, config)]
    items[:] = [item for item in items if is_in_tier(item, config)]
    config.hook.pytest_deselected(items=others)
    reasons = [lacking_in_quick_tier(item) for item in others if not is_only_long(item)]
    config.stash[LEFT_OUT] = dict(Counter(reasons))
    if hasattr(config, "workeroutput"):
        config.workeroutput["left_out"] = config.stash[LEFT_OUT]


def pytest_testnodedown(node):
    """Under xdist only the workers collect, and each of them collects everything."""
    if left_out := getattr(node, "workeroutput", {}).get("left_out"):
        node.config.stash[LEFT_OUT] = left_out


def pytest_unconfigure(config):
    """Says what was left out. This hook runs after pytest has printed its own summary."""
    left_out = config.stash.get(LEFT_OUT, {})
    if config.option.tier == "quick" and left_out and not hasattr(config, "workeroutput"):
        print(f"Left out {sum(left_out.values()):,} tests, which need more than Python:")
        for reason, count in Counter(left_out).most_common():
            print(f"{count:7,}  {reason}")
        print("make test-all installs what they need, and runs them too.")


@pytest.fixture(scope="session", autouse=True)
def _no_other_programs_in_the_quick_tier(request):
    """Hides other programs, so that a test with an undeclared need fails on every machine."""
    if request.config.option.tier == "quick":
        find_initdb()  # caches the path before PATH is narrowed
        os.environ["PATH"] = str(PROGRAMS)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return failed_if_skipped((yield))


def failed_if_skipped(report):
    if report.skipped:
        vars(report).pop("wasxfail", None)
        report.outcome, report.longrepr = "failed", f"No test may be skipped: {report.longrepr}"
    return report
