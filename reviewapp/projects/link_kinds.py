"""Saying which kinds of link, and which attributes, a project has."""

from collections.abc import Iterable, Sequence
from itertools import product

from django.db import transaction
from django.http import Http404

from extraction import links
from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.projects.models import Attribute, Project
from reviewapp.projects.signals import definitions_changed

MOST = 100  # Kinds of link in a project, attributes of a label, and choices of an attribute.


def is_name(name: str) -> bool:
    return 0 < len(name) <= 100 and name == name.strip() and name.isprintable()


@transaction.atomic
def save_link_type(*, project: Project, user: User, kind: links.LinkType) -> None:
    """Links that it no longer allows leave the records, and come back if it allows them again. Those that it
    newly allows are proposed."""
    _check(
        project, kind.name, (*kind.sources, *kind.targets), project.link_types.exclude(name=kind.name).count()
    )
    if not kind.sources or not kind.targets:
        raise InputError("A kind of link needs at least one label to start from, and one to lead to.")
    ends = {"sources": list(dict.fromkeys(kind.sources)), "targets": list(dict.fromkeys(kind.targets))}
    former = project.link_types.filter(name=kind.name).first()
    new_ends = [
        [source, target]
        for source, target in product(ends["sources"], ends["targets"])
        if not (former and former.joins(source, target))
    ]
    project.link_types.update_or_create(name=kind.name, defaults=ends | {"found": False})
    chain.append(project, "link_type.saved", actor=user.username, data={"name": kind.name} | ends)
    new_links = {kind.name: new_ends} if new_ends else None
    definitions_changed.send(Project, project=project, user=user, new_links=new_links)


@transaction.atomic
def remove_link_type(*, project: Project, user: User, name: str) -> None:
    """Its links are kept, out of the records, until a kind of that name is saved again."""
    if not project.link_types.filter(name=name).delete()[0]:
        raise Http404("The project has no such kind of link.")
    chain.append(project, "link_type.removed", actor=user.username, data={"name": name})
    definitions_changed.send(Project, project=project, user=user)


@transaction.atomic
def save_attribute(
    *, project: Project, user: User, label: str, name: str, kind: str, choices: Sequence[str] = ()
) -> None:
    _check(project, name, [label], project.attributes.filter(label=label).exclude(name=name).count())
    listed = list(dict.fromkeys(choices)) if kind == Attribute.Kind.CHOICE else []
    if kind == Attribute.Kind.CHOICE and not (0 < len(listed) <= MOST and all(map(is_name, listed))):
        raise InputError(f"A list has 1 to {MOST} choices, each of 1 to 100 printable characters.")
    project.attributes.update_or_create(label=label, name=name, defaults={"kind": kind, "choices": listed})
    data = {"label": label, "name": name, "kind": kind, "choices": len(listed)}
    chain.append(project, "attribute.saved", actor=user.username, data=data)
    definitions_changed.send(Project, project=project, user=user)


@transaction.atomic
def remove_attribute(*, project: Project, user: User, label: str | None, name: str) -> None:
    """Its values are kept, out of the records, until an attribute of that name is saved again."""
    named = project.attributes.filter(name=name)
    if not (named if label is None else named.filter(label=label)).delete()[0]:
        raise Http404("There is no such attribute.")
    chain.append(project, "attribute.removed", actor=user.username, data={"label": label, "name": name})
    definitions_changed.send(Project, project=project, user=user)


def _check(project: Project, name: str, labels: Iterable[str], others: int) -> None:
    if not is_name(name):
        raise InputError(f"A name is 1 to 100 printable characters with no space around them: {name!r}.")
    known = list(project.labels.values_list("name", flat=True))
    if unknown := [label for label in labels if label not in known]:
        raise InputError(f"The project has no label {unknown[0]!r}. It has: {', '.join(known)}.")
    if others >= MOST:
        raise InputError(f"There can be at most {MOST} of these. Remove one first.")
