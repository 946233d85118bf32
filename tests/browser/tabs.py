"""Pages in Chromium, each with storage of its own, watched for anything that goes wrong."""

import contextlib
import re
import shutil
from collections.abc import Iterator
from urllib.parse import urlsplit

from playwright.sync_api import Browser, ConsoleMessage, Page, expect, sync_playwright

from harness import Point
from harness.people import Person
from harness.waiting import PATIENCE_S

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PATHS = {"operator": "/", "rider": "/rider", "driver": "/driver"}


@contextlib.contextmanager
def launch() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        # Without a GPU, plain software drawing is much cheaper than an emulated one.
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell"), args=["--disable-gpu"]
        )
        with contextlib.closing(browser):
            yield browser


class Tabs:
    def __init__(self, browser: Browser) -> None:
        self.faults: list[str] = []
        self._browser = browser
        self._pages: list[Page] = []
        self._expected: list[str] = []

    def open(self, url: str, phone: bool = False, at: Point | None = None, **options) -> Page:
        """Without `at`, the page is refused a position. The options go to new_context()."""
        context = self._browser.new_context(
            **{**(PHONE if phone else DESKTOP), "locale": "en-US", **options}
        )
        context.set_default_timeout(PATIENCE_S * 1000)
        page = context.new_page()
        self._pages.append(page)
        if at:
            locate(page, at)
        home = urlsplit(url).netloc
        page.on("console", self._on_console)
        page.on("pageerror", lambda error: self.faults.append(f"page error: {error.stack}"))
        page.on("request", lambda request: self._on_request(request.url, home))
        page.on("websocket", lambda socket: self._on_request(socket.url, home))
        page.goto(url)
        return page

    def sign_in(self, person: Person, via: str | None = None, **options) -> Page:
        """Opens the person's link: to the console for an operator, and otherwise on a phone."""
        link = f"{via or person.city.url}{PATHS[person.role]}#token={person.token}"
        return self.open(link, **{"phone": person.role != "operator", **options})

    def expect_errors(self, pattern: str) -> None:
        """Chromium logs each failed request, so a test that causes some names them first."""
        self._expected.append(pattern)

    def close(self) -> None:
        for page in self._pages:
            page.context.close()

    def _on_console(self, message: ConsoleMessage) -> None:
        text = f"{message.text} at {message.location['url']}"
        if message.type == "error" and not any(re.search(each, text) for each in self._expected):
            self.faults.append(f"console error: {text}")

    def _on_request(self, url: str, home: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("data", "blob") and parts.netloc != home:
            self.faults.append(f"request to another host: {url}")


def locate(page: Page, at: Point) -> None:
    """Gives the page's browser a GPS fix, and the page leave to read it."""
    page.context.set_geolocation({"latitude": at.lat, "longitude": at.lng, "accuracy": 5})
    page.context.grant_permissions(["geolocation"])
