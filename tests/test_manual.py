"""The manual's links lead somewhere, and its index leads to every page."""

import re

from tests.servers import ROOT

DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("client/*.md"), *DOCS.rglob("*.md")])


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """Each link to a file of the project, as the file and the anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    assert set(DOCS.rglob("*.md")) - {target for target, _ in links(index)} == {index}


def test_every_picture_is_shown():
    assert set(DOCS.glob("images/*")) <= {target for page in PAGES for target, _ in links(page)}


def test_the_code_names_only_pages_that_exist():
    folders = ("extraction", "reviewapp", "templates", "tests")
    sources = [
        path for name in folders for kind in ("py", "html") for path in ROOT.glob(f"{name}/**/*.{kind}")
    ]
    missing = [
        f"{source.relative_to(ROOT)}: {name}"
        for source in (*sources, ROOT / "docker-compose.yml", ROOT / "Dockerfile", ROOT / "manage.py")
        for name in re.findall(r"\bdocs/[\w/-]+\.md", source.read_text())
        if not (ROOT / name).exists()
    ]
    assert missing == []
