"""Waiting for conditions, never for a fixed time."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

PATIENCE_S = 30  # Only a failing test waits this long.


def wait_until(condition, what="the condition", patience_s=PATIENCE_S, every_s=0.01):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {patience_s} s for {what}"
        time.sleep(every_s)
    return result


def at_once(action, items):
    """Calls action(item) for all items at the same moment, a thread each; returns the results."""
    gun = threading.Barrier(len(items))

    def run(item):
        gun.wait(PATIENCE_S)
        return action(item)

    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(run, items))
