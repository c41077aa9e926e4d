"""Both review pages in Chromium, under the same clock."""

import gzip
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
from playwright.sync_api import Browser, Page, Response, ViewportSize, sync_playwright

from benchmarks.versus.measuring import WARM_UP, Latency
from benchmarks.versus.peer import Peer
from tests.servers import Stack, sign_in

_VIEWPORT = ViewportSize(width=1366, height=768)
# From the key's own timestamp to the first task after the first frame that holds another item.
_CLOCK = """() => {
    window.painted = new Promise((resolve) => {
        const shown = () => SHOWN, before = shown();
        addEventListener("keydown", function pressed({ key, timeStamp }) {
            if (key !== "Enter") return;
            removeEventListener("keydown", pressed, true);
            setTimeout(() => resolve(null), 60000);
            requestAnimationFrame(function look() {
                if (!shown() || shown() === before) return requestAnimationFrame(look);
                setTimeout(() => resolve(performance.now() - timeStamp));
            });
        }, true);
    });
}"""
_READING_MS = 700  # Time for either page to finish whatever it does after showing an item.


@dataclass
class ReviewPage:
    page: Page
    address: str
    shown: str  # JavaScript that gives something unique to the item on show, once its span is marked.
    key: str

    def open(self) -> tuple[int, int]:
        """Gives the bytes of the script files that it loaded, as they are and gzipped."""
        responses = list[Response]()
        self.page.on("response", lambda response: responses.append(response))
        self.page.goto(self.address, timeout=300_000)
        self.page.wait_for_function(f"() => {self.shown}", timeout=300_000)
        scripts = {each.url: each.body() for each in responses[:] if each.request.resource_type == "script"}
        return sum(map(len, scripts.values())), sum(len(gzip.compress(body)) for body in scripts.values())

    def accept(self) -> float:
        self.page.wait_for_timeout(_READING_MS)
        self.page.evaluate(_CLOCK.replace("SHOWN", self.shown))
        self.page.keyboard.press(self.key)
        if (milliseconds := self.page.evaluate("painted")) is None:
            raise RuntimeError(f"{self.address} showed no next item within a minute.")
        return float(milliseconds)

    def paints(self, count: int) -> Latency:
        return Latency([self.accept() for _ in range(WARM_UP + count)][WARM_UP:])


@contextmanager
def chromium() -> Iterator[Browser]:
    path = os.environ.get("SPANREVIEW_CHROMIUM") or shutil.which("chromium")
    # The peer's pages name other hosts.
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *offline])


@contextmanager
def our_page(browser: Browser, stack: Stack, slug: str) -> Iterator[ReviewPage]:
    with browser.new_context(viewport=_VIEWPORT) as context:
        with httpx.Client(trust_env=False) as client:  # Outside the browser, whose cache must stay empty.
            sign_in(client, stack.link())
            context.add_cookies(
                [{"name": x, "value": v, "url": stack.url} for x, v in client.cookies.items()]
            )
        shown = 'document.querySelector("#stage .item:has(.overlay > *)")?.dataset.item'
        yield ReviewPage(context.new_page(), f"{stack.url}/projects/{slug}/review/", shown, "Enter")


@contextmanager
def peer_page(browser: Browser, peer: Peer, project: int) -> Iterator[ReviewPage]:
    site = f"http://127.0.0.1:{peer.port}"
    with browser.new_context(viewport=_VIEWPORT) as context:
        context.request.get(f"{site}/user/login/")
        token = next(cookie["value"] for cookie in context.cookies() if cookie["name"] == "csrftoken")
        owner = {"email": "user-0@example.org", "password": peer.tokens[0], "csrfmiddlewaretoken": token}
        context.request.post(f"{site}/user/login/", form={**owner, "persist_session": "on"})
        shown = 'document.querySelector(".htx-highlight")?.parentElement.textContent'
        address = f"{site}/projects/{project}/data?labeling=1"
        yield ReviewPage(context.new_page(), address, shown, "Control+Enter")
