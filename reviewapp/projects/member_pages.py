"""The pages of a project's members, of an invitation, and of the site's users."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from extraction.errors import InputError
from reviewapp.accounts.credentials import create_link, reset_password
from reviewapp.accounts.forms import JoinForm
from reviewapp.accounts.models import User
from reviewapp.accounts.repeats import once
from reviewapp.accounts.users import add_user, find_user
from reviewapp.accounts.views import provider_name
from reviewapp.errors import ConflictError
from reviewapp.projects import members
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view, projects_of
from reviewapp.projects.models import Project, Role

_ROLES = (Role.REVIEWER, Role.AUDITOR, Role.ADMIN)


def _members_page(request: Request, project: Project, status: int = 200, **context: Any) -> HttpResponse:
    rows = project.memberships.filter(user__is_superuser=False).select_related("user")
    context |= {
        "project": project,
        "memberships": rows.order_by("user__username"),
        "site_admins": User.objects.filter(is_superuser=True, is_active=True).order_by("username"),
        "invitations": members.open_invitations(project).select_related("created_by"),
        "roles": _ROLES,
    }
    if request.user.is_superuser:  # A project's admin does not learn who else uses the site.
        others = User.objects.filter(is_active=True, is_superuser=False).exclude(memberships__project=project)
        context["others"] = others.order_by("username").values_list("username", flat=True)[:1000]
    return render(request, "members/members.html", context, status=status)


@require_safe
@project_view(AUDIT)
def member_list(request: Request, project: Project) -> HttpResponse:
    return _members_page(request, project)


@require_POST
@project_view(MANAGE)
def change_member(request: Request, project: Project) -> HttpResponse:
    name, role = request.POST.get("name", "").strip(), request.POST.get("role", "")
    try:
        member = find_user(name)
    except Http404:
        return _members_page(request, project, 422, error=f"Nobody is named {name}. Invite them instead.")
    if "remove" in request.POST:
        members.remove_member(project=project, user=request.user, member=member)
        messages.success(request, f"{name} is no longer a member. Their decisions stay.")
    else:
        members.set_role(project=project, user=request.user, member=member, role=role)
        messages.success(request, f"{name} now has the role {role}.")
    stays = projects_of(request.user).filter(id=project.id).first()
    return redirect("members", project.slug) if stays and stays.can_audit else redirect("/")


@require_POST
@project_view(MANAGE)
@once("../")
def invite(request: Request, project: Project) -> HttpResponse:
    role, note = request.POST.get("role", ""), request.POST.get("note", "").strip()
    path = members.invite(project=project, user=request.user, role=role, note=note)
    return _members_page(request, project, link=settings.PUBLIC_URL + path, invited=role)


@require_POST
@project_view(MANAGE)
def revoke_invitation(request: Request, project: Project, invitation_id: int) -> HttpResponse:
    members.revoke_invitation(project=project, user=request.user, invitation_id=invitation_id)
    messages.success(request, "The invitation is revoked.")
    return redirect("members", project.slug)


@require_http_methods(["GET", "HEAD", "POST"])
def join(request: Request, secret: str) -> HttpResponse:
    invitation, project = members.find_invitation(secret)
    posted = request.method == "POST"
    form = JoinForm(request.POST if posted else None)
    if posted and request.user.is_authenticated:
        members.accept_invitation(secret=secret, member=request.user)
        return redirect("project", project.slug)
    if not provider_name() and form.is_valid():  # With a provider, new accounts come from there.
        try:
            with transaction.atomic():
                user = add_user(form.cleaned_data["name"])
                user.set_password(form.cleaned_data["password"])
                user.save(update_fields=["password"])
                members.accept_invitation(secret=secret, member=user)
        except (InputError, ConflictError) as error:
            form.add_error("name", str(error))
        else:
            login(request, user)
            return redirect("project", project.slug)
    context = {"invitation": invitation, "name": project.name, "form": form, "provider": provider_name()}
    return render(request, "members/join.html", context, status=422 if posted else 200)


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def users(request: Request) -> HttpResponse:
    members.require_site_admin(request.user)
    context: dict[str, Any] = {}
    if request.method == "POST":
        try:
            context = _change_user(request)
        except (InputError, ConflictError) as error:
            context = {"error": str(error)}
        if not context:
            return redirect("users")
    context["people"] = User.objects.order_by("-is_active", "username").prefetch_related(
        "memberships__project"
    )
    return render(request, "members/users.html", context, status=422 if "error" in context else 200)


def _change_user(request: Request) -> dict[str, Any]:
    """Gives the link to show, if the action makes one."""
    action, name = request.POST.get("action"), request.POST.get("name", "").strip()
    if action in ("activate", "deactivate"):
        members.set_active(member=find_user(name), user=request.user, active=action == "activate")
        messages.success(request, f"{name} is {action}d.")
        return {}
    if action == "add":
        user = add_user(name, site_admin="site_admin" in request.POST)
        path = create_link(user)
    elif action == "reset":
        user, epoch = find_user(name), request.POST.get("epoch", "")[:9]
        path = reset_password(user, epoch=int(epoch) if epoch.isdecimal() else None)
    else:
        raise InputError("The action is add, reset, activate or deactivate.")
    return {"link": settings.PUBLIC_URL + path, "linked": user}
