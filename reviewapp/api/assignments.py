"""Giving documents to people."""

from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet
from ninja import Field, Query, Router, Schema

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.api.list_schemas import Paged, Paging
from reviewapp.api.schemas import Body, Word
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.access import MANAGE, READ, Request, project_for
from reviewapp.projects.models import Project
from reviewapp.review import assignments

router = Router()


class NewAssignment(Body):
    user: str | list[str] | None = Field(
        description="A user's name. Several share the documents evenly, and null gives them back to anyone."
    )
    documents: list[str] | None = Field(
        None, max_length=assignments.MOST, description="Your own ids. Left out, all that are unfinished."
    )


class AssignedCounts(Schema):
    assigned: dict[str, int] = Field(description="How many of the documents each person now has.")


class AssignmentQuery(Paging):
    user: Word | None = None


class ListedAssignment(Schema):
    document_id: str = Field(alias="document_name")
    user: str = Field(alias="username")
    created_at: datetime


class AssignmentPage(Paged):
    results: list[ListedAssignment]


@router.post("/projects/{slug}/assignments", response=AssignedCounts)
def assign_documents(request: Request, slug: str, body: NewAssignment) -> Any:
    """`queue/next` then deals those documents to that person alone."""
    project = project_for(request.user, MANAGE, slug=slug)
    if body.user == []:
        raise InputError("Name at least one user, or send null to give the documents back to anyone.")
    people = _people(project, [body.user] if isinstance(body.user, str) else body.user or [])
    documents = _documents(project, body.documents)
    return {
        "assigned": assignments.assign(project=project, user=request.user, people=people, documents=documents)
    }


@router.get("/projects/{slug}/assignments", response=AssignmentPage)
def list_assignments(request: Request, slug: str, query: Query[AssignmentQuery]) -> Any:
    """The documents that were given to someone."""
    project = project_for(request.user, READ, slug=slug)
    query.check(request)
    given = assignments.assignments_of(project).filter(**query.given(user="user__username"))
    rows, after = query.page(given.annotate(document_name=F("document__name"), username=F("user__username")))
    return {"results": rows, "next": after}


def _people(project: Project, names: list[str]) -> list[User]:
    """The refusal is the same for a stranger and for no user at all, so that it tells nothing of the site."""
    able = {person.username: person for person in assignments.reviewers_of(project)}
    for name in names:
        if name not in able:
            raise InputError(f"{name!r} is not an active reviewer or admin of this project.")
    return [able[name] for name in names]


def _documents(project: Project, names: list[str] | None) -> QuerySet[Document]:
    if names is None:
        return documents_of(project).filter(assignments.UNFINISHED)
    named = documents_of(project).filter(name__in=names)
    if missing := sorted(set(names) - set(named.values_list("name", flat=True))):
        raise InputError(f"The project has no document with the id {missing[0]!r}, so nothing was assigned.")
    return named
