"""Runs part of a test in a forked process."""

import multiprocessing


def in_fork(work, seconds=30):
    """Runs `work` in a daemon process, which like a pool's worker cannot use multiprocessing."""
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(seconds)
    code = child.exitcode
    child.kill()
    assert code == 0, "The child process hangs." if code is None else "The child process failed."
