"""The pages on which a project's fields, checks and labels are set."""

from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from extraction.errors import InputError
from extraction.labels import CHOICE, FIELD_TYPES, TABLE
from extraction.records.checks import name_in_rule
from extraction.records.names import in_words, is_column
from reviewapp.errors import ConflictError
from reviewapp.projects import field_edits, field_tree, lookalikes, setup
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.check_forms import COMMON, CommonCheckForm, TypedRuleForm
from reviewapp.projects.field_forms import TYPES, FieldForm
from reviewapp.projects.field_tree import Node
from reviewapp.projects.forms import LabelForm, refusals_shown_on
from reviewapp.projects.models import Label, Project


@project_view(AUDIT, change=MANAGE)
def labels(request: Request, project: Project, label_id: int | None = None) -> HttpResponse:
    form = LabelForm(request.POST or None)
    if label_id:
        label = get_object_or_404(project.labels, id=label_id)
        if label.field:
            if request.POST:
                messages.warning(request, f"{label.name} has become a field, so nothing was saved.")
            name = label.name.removesuffix("[]")
            return redirect(f"{reverse('field', args=[project.slug])}?{urlencode({'name': name})}")
        form.initial = asdict(label.spec) | _words_of(label)
        form.fields["name"].disabled = True  # Renaming has a page of its own, since spans must follow.
    elif form.is_valid() and project.labels.filter(name=form.cleaned_data["name"]).exists():
        form.add_error("name", "The project already has this label. Choose it from the list to change it.")
    if form.is_valid():
        with refusals_shown_on(form):
            setup.save_label(project=project, user=request.user, label=form.spec())
            return _done(request, project, f"Saved {form.cleaned_data['name']}.")
    alike = [
        (*pair, lookalikes.warning(pair[0].name, pair[1].name))
        for pair in lookalikes.lookalike_pairs(project)
    ]
    schema, sizes = field_edits.schema_or_empty(project), dict(project.lists.values_list("field", "size"))
    context = {"project": project, "form": form, "editing": label_id, "lookalikes": alike}
    context |= {
        "tree": [(node, _holds(node, sizes), range(node.depth)) for node in field_tree.nodes(schema.root)],
        "checks": schema.checks,
        "labels": project.labels.filter(field=""),
    }
    return render(request, "projects/labels.html", context)


@project_view(AUDIT, change=MANAGE)
def field(request: Request, project: Project) -> HttpResponse:
    """With `name`, that field. Otherwise a new one, perhaps `in` a group or a table, or from a `label`."""
    name, inside = request.GET.get("name", ""), request.GET.get("in", "")
    schema = field_edits.schema_or_empty(project)
    node = field_tree.find(schema.root, name or inside)
    if node is None or "\0" in request.GET.get("label", ""):
        raise Http404("The project has no such field. Someone may have removed it.")
    label = project.labels.filter(name=name or request.GET.get("label", "")).exclude(value_type=TABLE).first()
    initial = _words_of(label) if label else {}
    if name:
        initial["version"] = field_edits.version_of(project, schema, node)
    elif label:
        initial |= {"name": label.name, "holds": label.value_type or "text", "description": label.description}
    who: dict[str, Any] = {"project": project, "user": request.user}
    seen: dict[str, Any] = {"name": name, "version": request.POST.get("version", "")}
    can_be_label = bool(label and not is_column(name) and label.value_type not in FIELD_TYPES)
    ending = request.POST.get("end") if name else None
    sent = None if ending else request.POST or None
    form = FieldForm(sent, sent and request.FILES, shape=node.shape if name else None, initial=initial)
    try:
        if ending == "remove":
            field_edits.remove_field(**seen, **who)
            said = f"Removed {in_words(name)}. Add it again to get back its values, but not its checks."
            return _done(request, project, said)
        if ending == "label" and can_be_label:
            field_edits.make_label(**seen, **who)
            return _done(request, project, f"{name} is now a label for every mention.")
    except (InputError, ConflictError) as error:
        messages.error(request, str(error))
    if form.is_valid():
        with refusals_shown_on(form):
            edit = form.edit()
            if name:
                field_edits.change_field(edit=edit, **seen, **who)
            else:
                field_edits.add_field(inside=inside, edit=edit, **who)
            return _done(request, project, f"Saved {edit.shape.key}.")
    context = {"project": project, "form": form, "node": node, "is_new": not name, "label": label}
    if name:
        context |= {
            "loss": field_edits.loss_of(schema, node),
            "can_be_label": can_be_label,
            "can_be_renamed": label and not is_column(name),
            "listed": None if node.shape.choices else project.lists.filter(field=name).only("size").first(),
        }
    return render(request, "projects/field.html", context)


@project_view(MANAGE)
def checks(request: Request, project: Project) -> HttpResponse:
    who: dict[str, Any] = {"project": project, "user": request.user}
    if "remove" in request.POST:
        field_edits.remove_check(rule=request.POST["remove"], **who)
        return _done(request, project, "Removed the check.")
    schema = field_edits.schema_or_empty(project)
    common = [CommonCheckForm(schema, request.POST, kind) for kind in COMMON]
    typed = TypedRuleForm(schema, request.POST, "rule")
    for form in (*common, typed):
        if form.is_valid():
            with refusals_shown_on(form):
                field_edits.add_check(rule=form.rule, **who)
                return _done(
                    request, project, "Added the check. It also applies to the documents that are here."
                )
    names = dict.fromkeys(map(name_in_rule, schema.labels))
    context = {"project": project, "common": common, "typed": typed, "names": names}
    return render(request, "projects/checks.html", context)


def _done(request: Request, project: Project, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("labels", project.slug)


def _words_of(label: Label) -> dict[str, Any]:
    return {"patterns": "\n".join(label.patterns), "terms": "\n".join(label.terms)}


def _holds(node: Node, sizes: dict[str, int]) -> str:
    shape = node.shape
    if node.holds_fields:
        return shape.kind.capitalize()
    words = TYPES[shape.value_type or "text"]
    if shape.value_type == CHOICE:
        words = f"One of: {', '.join(shape.choices)}"
        if not shape.choices:
            words = (
                f"One of {sizes[node.name]:,} uploaded entries"
                if node.name in sizes
                else "A choice with no list yet"
            )
    return f"A list. Each is {words[0].lower()}{words[1:]}" if shape.kind == "set" else words
