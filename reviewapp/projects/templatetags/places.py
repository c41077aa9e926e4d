"""The six places of a project and the pages in each, from which base.html draws both levels of navigation."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from django import template

from reviewapp.projects.access import AUDIT, DECIDE, MANAGE, READ
from reviewapp.projects.models import Project, Role

register = template.Library()

Test = Callable[[Project], bool]


def _always(project: Project) -> bool:
    return True


def _never(project: Project) -> bool:
    return False


@dataclass(frozen=True)
class Page:
    title: str
    path: str  # Under the project's address. A longer path that no other page has belongs to this one.
    roles: frozenset[Role]
    applies: Test = _always  # If not, nothing leads to it.
    is_used: Test = _always  # If not, it is under "More".


def _shows_sheet(project: Project) -> bool:
    return project.shows_scores and project.has_sheet


def _has_calls(project: Project) -> bool:
    return project.runs.filter(calls__isnull=False).exists()


def _has_links(project: Project) -> bool:
    return project.link_types.exists() or project.attributes.exists()


# A place opens on the first of its pages that a person is shown.
PLACES = {
    "Home": (Page("Home", "", READ),),
    "Review": (
        Page("To review", "review/", DECIDE),
        Page("Read and mark", "annotate/", DECIDE, is_used=lambda project: project.has_mentions),
        Page("Waiting list", "queue/", READ),
        Page("Team", "queue/team/", AUDIT, is_used=lambda project: project.memberships.exists()),
    ),
    "Documents": (
        Page("Sheet", "sheet/", READ, applies=_shows_sheet),
        Page("List", "documents/", READ),
        Page("Values", "documents/spans/", READ, is_used=lambda project: project.has_mentions),
        Page("Add files", "imports/", MANAGE),
        Page("Added files", "imports/", AUDIT, applies=lambda project: not project.can_manage),
    ),
    "Quality": (
        Page("Errors", "quality/", AUDIT),
        Page("Models", "models/", AUDIT, is_used=lambda project: "learned" in project.engines),
        Page("Evaluation", "quality/evaluation/", AUDIT),
        Page("Call log", "quality/calls/", AUDIT, applies=_has_calls),
    ),
    "Export": (
        Page("Downloads", "exports/", AUDIT),
        Page("Audit trail", "audit/", AUDIT),
        Page("Access log", "audit/access/", AUDIT),
        Page("Check a package", "audit/proof/", AUDIT),
        Page("Legal holds", "audit/holds/", AUDIT),
        Page("Datasets", "exports/datasets/", AUDIT, is_used=lambda project: project.datasets.exists()),
    ),
    "Settings": (
        Page("General", "settings/", AUDIT),
        Page("What to find", "settings/labels/", AUDIT),
        Page("Links and attributes", "settings/links/", AUDIT, is_used=_has_links),
        Page("How to find it", "settings/engines/", AUDIT),
        Page("Members", "settings/members/", AUDIT),
        Page("Webhooks", "settings/webhooks/", AUDIT, is_used=lambda project: project.endpoints.exists()),
        Page("Removed", "settings/removed/", AUDIT, is_used=lambda project: project.removals.exists()),
        Page("Archive or erase", "settings/archive/", AUDIT, is_used=_never),
    ),
}
# The screens on which people decide need their height, so Review's other pages are in a menu there.
_WORKSPACE = re.compile(r"review/|annotate/|documents/\d+/")


@dataclass(frozen=True)
class Link:
    title: str
    path: str
    is_current: bool


@dataclass(frozen=True)
class Navigation:
    places: list[Link]
    pages: list[Link]  # Of the current place.
    more: list[Link]
    is_workspace: bool


@register.simple_tag
def navigation(project: Project, path: str) -> Navigation:
    root = f"/projects/{project.slug}/"
    address = path.removeprefix(root) if path.startswith(root) else ""
    is_workspace = bool(_WORKSPACE.fullmatch(address))
    place, current = _find(address)
    if is_workspace and place != "Review":
        place, current = "Review", ""

    places = []
    for title, own in PLACES.items():
        if first := next((page for page in own if _is_open(project, page)), None):
            places.append(Link(title, root + first.path, title == place))
    pages: list[Link] = []
    more: list[Link] = []
    for page in PLACES[place]:
        if _is_open(project, page):
            is_in_row = page.path == current or is_workspace or page.is_used(project)
            (pages if is_in_row else more).append(Link(page.title, root + page.path, page.path == current))
    return Navigation(places, pages if len(pages) + len(more) > 1 else [], more, is_workspace)


def _find(address: str) -> tuple[str, str]:
    """Return the place and the path of the page that an address belongs to."""
    every = ((place, page.path) for place, own in PLACES.items() for page in own)
    return max((found for found in every if address.startswith(found[1])), key=lambda found: len(found[1]))


def _is_open(project: Project, page: Page) -> bool:
    if project.erased_at:
        return page.path.startswith("audit/")
    is_shut = project.archived_at and page.roles in (DECIDE, MANAGE)
    return project.role in page.roles and not is_shut and page.applies(project)
