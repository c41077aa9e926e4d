"""The page that asks about doubtful links, and the one that defines links and attributes."""

import uuid
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from extraction.links import LinkType
from reviewapp.audit.chain import log_access
from reviewapp.documents.snippets import Snippets
from reviewapp.links import definitions as defining
from reviewapp.links.decisions import decide_link
from reviewapp.links.models import Attribute
from reviewapp.links.queue import Question, left_for, next_question
from reviewapp.projects.access import AUDIT, DECIDE, MANAGE, Request, project_view
from reviewapp.projects.forms import cleaned, refusals_shown_on
from reviewapp.projects.models import Project
from reviewapp.review.journal import Context
from reviewapp.review.models import Decision
from reviewapp.review.undo import undo


def _id(*, required: bool = False) -> forms.IntegerField:
    return forms.IntegerField(required=required, min_value=0, max_value=2**63 - 1)


class PlaceForm(forms.Form):
    after, last = _id(), _id()  # The link that was passed, and the decision that can be undone.


class AnswerForm(forms.Form):
    key, kind = forms.CharField(), forms.CharField(required=False)
    link, source, target, partner, undo = _id(), _id(), _id(), _id(), _id()


class LinkTypeForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Such as dose, or causes.")
    sources = forms.MultipleChoiceField(label="It starts from", widget=forms.CheckboxSelectMultiple)
    targets = forms.MultipleChoiceField(label="It leads to", widget=forms.CheckboxSelectMultiple)


class AttributeForm(forms.Form):
    label = forms.ChoiceField(label="For the label")
    name = forms.CharField(max_length=100, help_text="Such as negated, or code.")
    kind = forms.ChoiceField(label="Its value is", choices=Attribute.Kind)
    choices = forms.CharField(required=False, label="The list", help_text="With commas between the choices.")


@never_cache
@project_view(DECIDE)
def review_links(request: Request, project: Project) -> HttpResponse:
    place = cleaned(PlaceForm(request.GET))
    if request.method == "POST":
        return _answer(request, project, cleaned(AnswerForm(request.POST)))
    question = next_question(project, request.user, place["after"] or 0)
    context = {
        "project": project,
        "key": uuid.uuid4().hex,
        "left": left_for(project, request.user).count(),
    } | place
    if question:
        log_access(project, request.user.username, [question.standing.link.document_id], "queue")
    return render(request, "links/review.html", context | (_shown(question) if question else {}))


def _answer(request: Request, project: Project, given: dict[str, Any]) -> HttpResponse:
    who: dict[str, Any] = {"project": project, "user": request.user, "context": Context(given["key"])}
    if given["undo"]:
        undo(decision_id=given["undo"], **who)
        changed = Decision.objects.get(id=given["undo"]).before.get("links", [[1]])
        return redirect(f"{request.path}?after={changed[-1][0] - 1}")
    made = decide_link(
        source=given["partner"] or given["source"] or 0,
        target=given["target"] or 0,
        label=given["kind"],
        joined=given["partner"] != 0,
        instead_of=given["link"],
        **who,
    )
    return redirect(f"{request.path}?after={given['link'] or 0}&last={made.id}")


def _shown(question: Question) -> dict[str, Any]:
    one, target = question.standing, question.standing.target
    sources, document = [one.source, *question.partners], one.link.document_id
    texts = Snippets((document, span.start, span.end) for span in (*sources, target))
    places = [(span, (span.start, span.end)) for span in sources]
    offers = [
        (
            span,
            texts.slice(document, *own),
            texts.snippet(document, sorted([own, (target.start, target.end)])),
        )
        for span, own in places
    ]
    words = texts.slice(document, target.start, target.end)
    return {"asked": one, "offers": offers, "words": words, "document_name": texts.names[document]}


@project_view(AUDIT, change=MANAGE)
def definitions(request: Request, project: Project) -> HttpResponse:
    who: dict[str, Any] = {"project": project, "user": request.user}
    sent, labels = request.POST, [(name, name) for name in project.labels.values_list("name", flat=True)]
    kind = LinkTypeForm(sent if "link-name" in sent else None, prefix="link")
    attribute = AttributeForm(sent if "attribute-name" in sent else None, prefix="attribute")
    for field in (kind.fields["sources"], kind.fields["targets"], attribute.fields["label"]):
        field.choices = labels  # type: ignore[attr-defined]
    if "remove" in sent:
        if "label" in sent:
            defining.remove_attribute(label=sent["label"], name=sent["remove"], **who)
        else:
            defining.remove_link_type(name=sent["remove"], **who)
        messages.success(request, "Removed. Add it again under the same name to get back all that it had.")
        return redirect("link-settings", project.slug)
    if kind.is_valid():
        with refusals_shown_on(kind):
            defining.save_link_type(kind=LinkType(**kind.cleaned_data), **who)
            return redirect("link-settings", project.slug)
    if attribute.is_valid():
        with refusals_shown_on(attribute):
            choices = list(filter(None, map(str.strip, attribute.cleaned_data["choices"].split(","))))
            attribute.cleaned_data["choices"] = choices
            defining.save_attribute(**attribute.cleaned_data, **who)
            return redirect("link-settings", project.slug)
    return render(
        request, "links/definitions.html", {"project": project, "kind": kind, "attribute": attribute}
    )
