"""Every page that a link leads to fits a phone, and has no serious fault of accessibility in either theme."""

import re

from axe_playwright_python.sync_playwright import Axe

from tests.cast import marked
from tests.pictures import typed_pdf

ROOT = "/projects/tour"
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "resultTypes": ["violations"]}


def furnish(stack):
    def send(method, path, body):
        return stack.api.request(method, path, json=body).raise_for_status().json()

    total = {"name": "Total", "value_type": "money", "field": "one"}
    send("POST", "/projects", {"slug": "tour", "labels": ["MONEY", "DATE", total], "spot_check_rate": 0})
    send("PUT", f"{ROOT}/relation-types/due", {"from": ["MONEY"], "to": ["DATE"]})
    lines = [marked(f"Pay ${n} for lot {n}.", f"${n}", confidence=0.5 + n / 20) for n in range(1, 11)]
    send(
        "POST", f"{ROOT}/documents", {"documents": [*lines, {"text": "Ask $3.", "output": "`$3` is a MONEY"}]}
    )
    stack.api.post(f"{ROOT}/imports", files={"file": ("fee.pdf", typed_pdf("Pay $40 by 4 March 2027."))})
    stack.processed("tour")
    item = send("POST", f"{ROOT}/queue/next", None)
    send("POST", f"/items/{item['id']}/decision", {"action": "accept"})
    send("POST", f"{ROOT}/datasets", {"name": "gold"})
    send("POST", f"{ROOT}/inspections", {"max_error": 0.5})


def test_every_page_fits_390_pixels_and_passes_axe_in_both_themes(stack, signed_in):
    furnish(stack)
    page, faults = signed_in(viewport={"width": 390, "height": 800}), []
    waiting, seen = ["/", "/new-project/", f"{ROOT}/"], set()
    for path in waiting:
        kind = re.sub(r"\d+", "N", path)
        if kind in seen or "text/html" not in page.request.get(path).headers["content-type"]:
            continue
        seen.add(kind)
        page.goto(path)
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append(f"{path} is wider than the screen")
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            found = Axe().run(page, options=WCAG).response["violations"]
            serious = (fault for fault in found if fault["impact"] in ("serious", "critical"))
            faults += [f"{path}, {scheme}: {x['id']} at {x['nodes'][0]['html'][:80]}" for x in serious]
        links = page.evaluate(
            "[...document.links].filter(a => a.origin === location.origin).map(a => a.pathname)"
        )
        waiting += [link for link in links if link.startswith(ROOT) or not link.startswith("/projects/")]
    assert not faults, "\n".join(faults)
    assert len(seen) > 45
