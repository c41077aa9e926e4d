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


def test_an_admin_goes_from_the_dashboard_to_the_threshold_and_to_the_errors(stack, signed_in):
    seed(stack)
    page = signed_in()
    page.goto(f"{ROOT}/quality/")
    page.get_by_text("Statistics", exact=True).click()
    expect(page.get_by_role("img", name="Error against coverage")).to_be_visible()
    for summary in page.locator(".plot summary").all():
        summary.click()
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        check(page)

    page.get_by_role("link", name="Change that").click()
    expect(page.get_by_label("Threshold", exact=True)).to_have_value("0.95")
    check(page)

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


def test_a_source_earns_trust_at_the_keyboard_and_the_button_restores_the_statement(stack, signed_in):
    root = "/projects/earning"

    def bring(numbers):
        lines = [marked(f"Pay ${n} now.", f"${n}", confidence=0.95) for n in numbers]
        stack.api.post(f"{root}/documents", json={"documents": lines}).raise_for_status()
        stack.processed("earning")

    def answer_until(is_done):
        while not is_done():
            page.keyboard.press("Enter")
            page.wait_for_timeout(50)

    def stated():
        return stack.api.get(f"{root}/quality").json()["unreviewed"]

    project = {"slug": "earning", "labels": ["MONEY"], "spot_check_rate": 0}
    stack.api.post("/projects", json=project).raise_for_status()
    page = signed_in()
    page.goto(f"{root}/quality/")
    page.get_by_label("Wrong answers that you can accept").fill("20")
    page.get_by_role("button", name="Set the limit").click()
    bring(range(100, 400))
    page.goto(f"{root}/quality/")
    expect(page.locator(".sources")).to_contain_text("On trial")
    check(page)
    page.goto(f"{root}/review/")
    expect(page.get_by_text("It was drawn at random")).to_be_visible()
    answer_until(lambda: stated()["count"])
    stack.processed("earning")
    page.goto(f"{root}/quality/")
    expect(page.locator("#statement")).to_contain_text("Within your limit")
    assert stack.api.get(root).json()["counts"]["decisions"] < 40

    bring(range(400, 700))
    page.goto(f"{root}/exports/")
    expect(page.locator("#statement")).to_contain_text("Not known: check")
    page.locator("#statement button").click()
    expect(page.get_by_text("A spot check")).to_be_visible()
    answer_until(lambda: not stated()["checks_needed"])
    page.goto(f"{root}/quality/")
    expect(page.locator("#statement")).to_contain_text("answers that nobody looked at, at most")
    check(page)
