"""Every test here is slow, since it needs the servers that `scripts/setup slow` installs."""

import contextlib
from pathlib import Path

import pytest

from servers import Kafka, Postgres, Valkey

pytest.register_assert_rewrite("cluster.drill", "cluster.probes")

from .drill import Drill  # noqa: E402 - its asserts are rewritten only if it is imported afterwards


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def start_drill(request, tmp_path_factory):
    """Starts a Drill on a PostgreSQL primary and standby of its own, which wait for the disk.

    Valkey and Kafka are shared unless it is to have its own.
    """
    with contextlib.ExitStack() as stack:

        def start(settings=None, cities=2, synchronous=True, own_bus_and_log=False):
            primary = stack.enter_context(Postgres(durable=True))
            standby = stack.enter_context(Postgres(primary, synchronous=synchronous))
            if own_bus_and_log:
                buses = [stack.enter_context(Valkey())]
                buses.append(stack.enter_context(Valkey(buses[0])))
                kafka = stack.enter_context(Kafka())
            else:
                buses, kafka = [request.getfixturevalue("valkey")], request.getfixturevalue("kafka")
            folder = tmp_path_factory.mktemp("drill")
            drill = Drill([primary, standby], buses, kafka, folder, settings, cities)
            stack.callback(drill.close)
            drill.start()
            return drill

        yield start
