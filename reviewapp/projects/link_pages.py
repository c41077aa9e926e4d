"""The page that defines kinds of link, and attributes."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from extraction.links import LinkType
from reviewapp.projects import link_kinds
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.forms import refusals_shown_on
from reviewapp.projects.models import Attribute, Project


class LinkTypeForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Such as dose, or causes.")
    sources = forms.MultipleChoiceField(label="It starts from", widget=forms.CheckboxSelectMultiple)
    targets = forms.MultipleChoiceField(label="It leads to", widget=forms.CheckboxSelectMultiple)


class AttributeForm(forms.Form):
    label = forms.ChoiceField(label="For the label")
    name = forms.CharField(max_length=100, help_text="Such as negated, or code.")
    kind = forms.ChoiceField(label="Its value is", choices=Attribute.Kind)
    choices = forms.CharField(required=False, label="The list", help_text="With commas between the choices.")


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
            link_kinds.remove_attribute(label=sent["label"], name=sent["remove"], **who)
        else:
            link_kinds.remove_link_type(name=sent["remove"], **who)
        messages.success(request, "Removed. Add it again under the same name to get back all that it had.")
        return redirect("link-settings", project.slug)
    if kind.is_valid():
        with refusals_shown_on(kind):
            link_kinds.save_link_type(kind=LinkType(**kind.cleaned_data), **who)
            messages.success(request, "Saved. Any new links are being proposed, and will wait in Review.")
            return redirect("link-settings", project.slug)
    if attribute.is_valid():
        with refusals_shown_on(attribute):
            choices = list(filter(None, map(str.strip, attribute.cleaned_data["choices"].split(","))))
            attribute.cleaned_data["choices"] = choices
            link_kinds.save_attribute(**attribute.cleaned_data, **who)
            messages.success(
                request, "Saved. To give it a value in a document, choose a highlight and press Y."
            )
            return redirect("link-settings", project.slug)
    return render(
        request, "links/definitions.html", {"project": project, "kind": kind, "attribute": attribute}
    )
