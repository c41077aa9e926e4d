"""Who may see or do what. Every page and route gets its project from here."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import F, Model, QuerySet, Value
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from reviewapp.accounts.models import User
from reviewapp.db.rows import Columns, query
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Policy, Project, Role

READ = frozenset(Role)
DECIDE = frozenset({Role.REVIEWER, Role.ADMIN})
AUDIT = frozenset({Role.AUDITOR, Role.ADMIN})
MANAGE = frozenset({Role.ADMIN})

View = Callable[..., HttpResponseBase]

_PROJECT, _POLICY = Columns(Project, "p"), Columns(Policy, "y", without=("scorer", "certificate", "trust"))
_WITH_ROLE = f"""
SELECT {_PROJECT}, {_POLICY}, (SELECT role FROM projects_membership WHERE project_id = p.id AND user_id = %s)
FROM projects_project p JOIN projects_policy y ON y.id = p.policy_id
"""


class Request(HttpRequest):
    """A request from someone who is signed in."""

    user: User
    htmx: Any
    project: Project  # Once a page has let them in, so that a refusal keeps the project's header.


def projects_of(user: User) -> QuerySet[Project]:
    """The user's projects, each with their `role`."""
    if user.is_superuser:
        return Project.objects.filter(erased_at=None).annotate(role=Value(Role.ADMIN.value))  # type: ignore[no-redef]
    return Project.objects.filter(memberships__user=user).annotate(role=F("memberships__role"))  # type: ignore[no-redef]


def project_for(
    user: User,
    roles: frozenset[Role],
    *,
    slug: str | None = None,
    id: int | None = None,
    archived: bool = False,
) -> Project:
    """An outsider gets a 404, so as not to learn that the project exists; the wrong role gets a 403.

    An archived project refuses DECIDE and MANAGE, except for what may be done to it while `archived`.
    """
    if slug is None:
        project = _found(user, roles, "project", "p.id = %s", id)
    else:
        project = _found(user, roles, "project", "p.slug = %s", slug.replace("\0", " "))
    return project if archived and not project.erased_at else _unless_archived(project, roles)


def project_owning(user: User, roles: frozenset[Role], model: type[Model], row_id: int) -> Project:
    """The same, for the project of an item, a span, an import or the like."""
    owner = f"p.id = (SELECT project_id FROM {model._meta.db_table} WHERE id = %s)"
    return _unless_archived(_found(user, roles, model.__name__.lower(), owner, row_id), roles)


def _unless_archived(project: Project, roles: frozenset[Role]) -> Project:
    if project.archived_at and roles in (DECIDE, MANAGE):
        if project.erased_at:
            raise Http404("The project has been erased. Only its audit trail is left.")
        raise ConflictError("The project is archived, so it cannot be changed. An admin can unarchive it.")
    return project


def _found(user: User, roles: frozenset[Role], noun: str, condition: str, parameter: object) -> Project:
    [*row] = next(iter(query(f"{_WITH_ROLE} WHERE {condition}", user.id, parameter)), [None])
    role = Role.ADMIN.value if user.is_superuser else row[-1]
    if row[0] is None or role is None:
        raise Http404(f"There is no such {noun} among your projects.")
    project = _PROJECT.load(row)
    project.policy, project.role = _POLICY.load(row), role
    if project.role not in roles:
        raise PermissionDenied(f"This needs the role {' or '.join(sorted(roles))}; yours is {project.role}.")
    return project


def project_view(
    roles: frozenset[Role], change: frozenset[Role] | None = None, *, archived: bool = False
) -> Callable[[View], View]:
    """Turns a route's `slug` into the view's second argument, `project`. A POST needs `change`, if given."""

    def decorate(view: View) -> View:
        @login_required
        @wraps(view)
        def guarded(request: Request, slug: str, **arguments: Any) -> HttpResponseBase:
            needed = change if change and request.method not in ("GET", "HEAD") else roles
            request.project = project_for(request.user, needed, slug=slug, archived=archived)
            return view(request, request.project, **arguments)

        return guarded

    return decorate
