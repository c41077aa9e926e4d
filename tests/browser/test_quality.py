import json
import random

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.cast import marked

ROOT = "/projects/quality"
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}


def seed(stack):
    """Payments, of which a reviewer has decided half. Those under 0.6 end too early."""
    rng, api = random.Random(0), stack.api
    project = {"slug": "quality", "labels": ["MONEY", "ORG"], "threshold": 0.95, "spot_check_rate": 1}
    api.post("/projects", json=project).raise_for_status()
    lines = [
        marked(f"Pay ${n} million to Acme.", f"${n}" if score < 0.6 else f"${n} million", confidence=score)
        for n, score in enumerate((round(rng.uniform(0.5, 1), 2) for _ in range(240)), 100)
    ]
    lines.append({"text": "Ask Acme.", "output": "`Acme` is ORG"})
    file = "".join(json.dumps(line) + "\n" for line in lines)
    api.post(f"{ROOT}/imports", files={"file": ("payments.jsonl", file)}).raise_for_status()
    stack.processed("quality")
    decide(api, 120)


def decide(api, count):
    for _ in range(count):
        item = api.post(f"{ROOT}/queue/next").json()
        verdict = (
            {"action": "accept"} if item["span"]["end"] == 16 else {"action": "adjust", "start": 4, "end": 16}
        )
        api.post(f"/items/{item['id']}/decision", json=verdict).raise_for_status()


def check(page):
    found = Axe().run(page, options=WCAG)
    assert found.violations_count == 0, found.generate_report()


def test_an_admin_goes_from_the_dashboard_to_a_certified_policy_and_to_the_errors(stack, signed_in):
    seed(stack)
    page = signed_in()
    page.goto(f"{ROOT}/quality/")
    expect(page.get_by_role("img", name="Error against coverage")).to_be_visible()
    for summary in page.locator(".plot summary").all():
        summary.click()
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        check(page)

    page.get_by_role("link", name="Certify a threshold").click()
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#preview")).to_contain_text("more decisions")
    page.get_by_label("At most this % wrong").fill("10")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Queue the random sample").click()
    expect(page.get_by_text("Spans newly drawn")).to_be_visible(timeout=30_000)
    decide(stack.api, 60)
    page.goto(f"{ROOT}/quality/policy/?max_error=10&confidence=95")
    expect(page.locator("#preview")).to_contain_text("could skip review")
    check(page)
    page.get_by_role("button", name="Apply this policy").click()
    page.get_by_role("link", name="See the policy").click()
    expect(page.locator(".promise")).to_contain_text("At most 10% of automatically accepted spans are wrong")
    assert stack.api.get(ROOT).json()["certified"]

    page.get_by_role("link", name="Evaluation").click()
    check(page)
    page.get_by_role("link", name="end errors in MONEY").click()
    expect(page.locator(".example").first).to_contain_text("million")
    check(page)

    page.get_by_role("link", name="Call log").click()
    check(page)
    page.locator("tbody a").click()
    expect(page.locator("pre")).to_have_text("`Acme` is ORG")
    check(page)
