"""Fixtures that open the pages in headless Chromium. Every test here is slow."""

import contextlib
import importlib.util
from pathlib import Path

import pytest

HERE = Path(__file__).parent
collect_ignore_glob = [] if importlib.util.find_spec("playwright") else ["*.py"]


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(HERE):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="package")
def chromium():
    from .tabs import launch

    with launch() as browser:
        yield browser


@pytest.fixture
def tabs(chromium, start_city, start_demo):
    """Opens pages, as in tabs.open(f"{city.url}/rider", phone=True). They close before the servers.

    A console error, a page error or a request to another host fails the test.
    """
    from .tabs import Tabs

    with contextlib.closing(Tabs(chromium)) as opened:
        yield opened
    assert opened.faults == []


@pytest.fixture
def start_demo(tmp_path_factory):
    """Starts demos in the generated town, as in start_demo({"clock.rate": 10}, drivers=50)."""
    from .demo import Demo

    with contextlib.ExitStack() as demos:

        def start(settings=None, **options):
            demo = Demo(tmp_path_factory.mktemp("demo"), settings, **options)
            demos.callback(demo.close)
            demo.start()
            return demo

        yield start


@pytest.fixture
def start_relay(tabs):
    """Starts networks that can be cut, as in tabs.sign_in(rider, via=start_relay(city).url)."""
    from .relay import FAILURES, Relay

    tabs.expect_errors(FAILURES)
    with contextlib.ExitStack() as relays:
        yield lambda city: relays.enter_context(contextlib.closing(Relay(city.url)))
