"""Which tests `pytest --cluster` runs: all that use start_city, but for those named here."""

from fnmatch import fnmatchcase

import pytest

SQLITE = "it opens the SQLite file"
LOG_FILES = "it reads the log's files, where a cluster has Kafka"

NOT_APPLYING = {
    "test_log.py::*": LOG_FILES,
}

# They send bytes that HAProxy would refuse or rewrite, and so test it in place of Flagfall.
DIRECT = ["test_http.py::*"]


def _matches(item, pattern):
    return fnmatchcase(f"{item.path.name}::{item.originalname}", pattern)


def is_direct(item):
    return any(_matches(item, pattern) for pattern in DIRECT)


def select(config, items):
    others = [item for item in items if "start_city" not in item.fixturenames]
    config.hook.pytest_deselected(items=others)
    items[:] = [item for item in items if "start_city" in item.fixturenames]
    for item in items:
        for pattern, reason in NOT_APPLYING.items():
            if _matches(item, pattern):
                item.add_marker(pytest.mark.skip(f"not on a cluster: {reason}"))
