"""SQLMesh's first plan, or its run a day later. Its command line cannot set a run's time."""

import sys

from sqlmesh import Context

if __name__ == "__main__":  # SQLMesh starts processes
    context = Context(paths=".")
    if sys.argv[1] == "first":
        context.plan(execution_time="2024-01-02 12:00", auto_apply=True, no_prompts=True)
    elif context.run(execution_time="2024-01-03 12:00").is_failure:
        sys.exit(1)
