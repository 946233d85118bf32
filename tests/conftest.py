"""Fixtures that run the real server. tests/harness says how to talk to it."""

import contextlib

import pytest

pytest.register_assert_rewrite("harness")

from harness import City  # noqa: E402 - its asserts are rewritten only if it is imported afterwards


@pytest.fixture
def start_city(tmp_path_factory):
    """Starts servers, as in start_city({"offer.timeout_ms": 200}, map_file=path).

    Each must end the test with a clean exit and a clean audit.
    """
    with contextlib.ExitStack() as cities:

        def start(settings=None, **options):
            city = City(tmp_path_factory.mktemp("city"), settings, **options)
            cities.callback(city.close)
            city.start()
            return city

        yield start


@pytest.fixture
def city(start_city):
    """A server with the default settings and no map."""
    return start_city()
