"""What the tests of a team's workflow share. The sandbox's own target, test, is production."""

import shutil

from support.projects import by_name


def save_state(sandbox):
    """Saves production's manifest as a deployment would, and returns the folder for --state."""
    state = sandbox.root / "state"
    shutil.rmtree(state, ignore_errors=True)
    sandbox.project._dbt.invoke(["parse", "--write-json", "--target-path", str(state)])
    return str(state)


def modified(sandbox, state):
    command = ["ls", "--select", "state:modified", "--state", state, "--output", "name"]
    return sorted(sandbox.project._dbt.invoke(command))


def build(sandbox, *flags):
    """Runs dbt build. Returns the status and message of each node, and all that dbt printed."""
    lines = []

    def listen(event):
        if event.info.level != "debug":
            lines.append(event.info.msg)

    results = sandbox.project._dbt.invoke(["build", *flags], listen).results
    nodes = [each for each in results if each.node.resource_type != "operation"]
    return {each.node.name: (str(each.status), each.message) for each in nodes}, "\n".join(lines)


def failures(results):
    bad = ("error", "fail", "skipped")
    return {name: message for name, (status, message) in results.items() if status in bad}


def copy(sandbox, *select, **arguments):
    origin = {} if "state" in arguments else {"from_target": "test"}
    return by_name(sandbox.project.copy(select=select, **origin | arguments))
