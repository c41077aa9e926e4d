"""Changing one field or one check. Each change is made to the schema as it stands, and so undoes no other."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, BinaryIO, NamedTuple

from django.db import transaction

from extraction.errors import InputError
from extraction.labels import CHOICE, TABLE
from extraction.records.checks import read_checks
from extraction.records.names import in_words
from extraction.records.schema import Schema
from extraction.records.shapes import Shape
from reviewapp.accounts.models import User
from reviewapp.errors import ConflictError
from reviewapp.projects import field_tree, reshaping
from reviewapp.projects.field_tree import Node
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.projects.setup import save_label

_POINTER = re.compile(r" \(/x-checks/\d+\)")


class Edit(NamedTuple):
    shape: Shape
    patterns: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    upload: tuple[BinaryIO, str] | None = None  # A choice's list, and the name of its file.


class Loss(NamedTuple):
    """What goes when a field is removed."""

    fields: list[str]
    rules: list[str]
    is_everything: bool


def schema_or_empty(project: Project) -> Schema:
    return schema_of(project) or Schema(field_tree.NO_FIELDS)


def version_of(project: Project, schema: Schema, node: Node) -> str:
    """It changes with all that the field's page shows."""
    words = list(project.labels.filter(name=node.name).values_list("patterns", "terms"))
    listed = list(project.lists.filter(field=node.name).values_list("digest"))
    shown = (node.shape.as_json(), words, listed, loss_of(schema, node))
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def loss_of(schema: Schema, node: Node) -> Loss:
    left = dict(field_tree.with_changed(schema.root, node.name, None).fields())
    gone = [name for name in schema.labels if name not in left]
    rules = [check.rule for check in schema.checks if any(x.name in gone for x in check.fields.values())]
    return Loss([name for name in gone if schema.labels[name].value_type != TABLE], rules, not left)


@transaction.atomic
def add_field(*, project: Project, user: User, inside: str, edit: Edit) -> None:
    """A label of the same name becomes this field, and keeps its spans."""
    schema = _locked(project)
    parent = field_tree.find(schema.root, inside)
    if parent is None or not parent.holds_fields:
        raise ConflictError(f"Someone has removed {in_words(inside)} since you opened this page.")
    name = field_tree.name_inside(parent, edit.shape.key)
    if field_tree.find(schema.root, name):
        raise InputError(f"There is already a field {in_words(name)}. Choose it from the list to change it.")
    if label := project.labels.filter(name=name).first():
        edit = edit._replace(
            patterns=edit.patterns or label.spec.patterns, terms=edit.terms or label.spec.terms
        )
    _save(project, user, schema, field_tree.with_added(schema.root, parent, edit.shape), name, edit)


@transaction.atomic
def change_field(*, project: Project, user: User, name: str, version: str, edit: Edit) -> None:
    schema, _ = _unchanged(project, name, version)
    _save(project, user, schema, field_tree.with_changed(schema.root, name, edit.shape), name, edit)


@transaction.atomic
def remove_field(*, project: Project, user: User, name: str, version: str) -> None:
    """The checks that name it go too."""
    schema, node = _unchanged(project, name, version)
    loss = loss_of(schema, node)
    if loss.is_everything:
        raise InputError("A record needs at least one field. Add another before you remove this one.")
    rules = [rule for rule in _rules(schema) if rule not in loss.rules]
    root = field_tree.with_changed(schema.root, name, None)
    reshaping.change_schema(project=project, user=user, schema=_built(root, rules))


@transaction.atomic
def make_label(*, project: Project, user: User, name: str, version: str) -> None:
    """The field becomes a label for every mention, and keeps its spans."""
    _unchanged(project, name, version)
    label = replace(project.labels.get(name=name).spec, field="", required=False)
    save_label(project=project, user=user, label=label)


@transaction.atomic
def add_check(*, project: Project, user: User, rule: str) -> None:
    schema = _locked(project)
    [check] = read_checks([rule], schema.labels)
    if check.rule in _rules(schema):
        raise InputError("The project already has this check.")
    reshaping.change_schema(project=project, user=user, schema=_built(schema.root, [*_rules(schema), rule]))


@transaction.atomic
def remove_check(*, project: Project, user: User, rule: str) -> None:
    schema = _locked(project)
    if rule in _rules(schema):
        rules = [own for own in _rules(schema) if own != rule]
        reshaping.change_schema(project=project, user=user, schema=_built(schema.root, rules))


def _locked(project: Project) -> Schema:
    Project.objects.select_for_update(no_key=True).get(id=project.id)
    return schema_or_empty(project)


def _unchanged(project: Project, name: str, version: str) -> tuple[Schema, Node]:
    schema = _locked(project)
    node = field_tree.find(schema.root, name)
    if node is None or version != version_of(project, schema, node):
        raise ConflictError(
            f"Someone has changed {in_words(name)} since you opened this page, so nothing was saved. "
            "Open it again from the list to see their change."
        )
    return schema, node


def _save(project: Project, user: User, before: Schema, root: Shape, name: str, edit: Edit) -> None:
    who: dict[str, Any] = {"project": project, "user": user}
    schema = _built(root, _rules(before))
    was, now = project.labels.filter(name=name).first(), schema.labels.get(name)
    if was and now and (was.value_type == TABLE) != (now.value_type == TABLE):
        raise InputError(
            f"The values of {in_words(name)} cannot move into rows or out of them, and a table or a list of "
            "numbers, or of yes or no, has rows. Add a field under another name."
        )
    needs_list = edit.shape.value_type == CHOICE and not edit.shape.choices
    if needs_list and not (edit.upload or project.lists.filter(field=name).exists()):
        raise InputError("A choice needs its entries. Type them, or upload a list.")
    # A guideline is its label's own, so a new one does not have the documents filled again.
    old = field_tree.find(before.root, name)
    is_reworded = bool(
        was
        and was.value_type != TABLE
        and old
        and replace(old.shape, description=edit.shape.description) == edit.shape
    )
    if not is_reworded and root.as_json() != before.root.as_json():
        reshaping.change_schema(schema=schema, **who)
    if edit.upload:
        reshaping.save_list(field=name, file=edit.upload[0], name=edit.upload[1], **who)
    label = project.labels.filter(name=name).exclude(value_type=TABLE).first()
    if label:
        spec = replace(
            label.spec, description=edit.shape.description, patterns=edit.patterns, terms=edit.terms
        )
        if spec != label.spec:
            save_label(label=spec, **who)


def _rules(schema: Schema) -> list[str]:
    return [check.rule for check in schema.checks]


def _built(root: Shape, rules: Sequence[str]) -> Schema:
    """It is read as any schema that is given, so the same limits hold."""
    try:
        return Schema.from_json(root.as_json() | ({"x-checks": list(rules)} if rules else {}))
    except InputError as error:
        message, names_check = _POINTER.subn(" would no longer work", str(error))
        raise InputError(message + " Remove that check first." * names_check) from None
