"""Who belongs to a project: roles, invitations and deactivation. Each change enters the trail."""

import secrets

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from extraction.errors import InputError
from reviewapp.accounts import credentials
from reviewapp.accounts.models import Invitation, User
from reviewapp.accounts.users import require_active
from reviewapp.audit import chain
from reviewapp.projects.access import projects_of
from reviewapp.projects.models import Project, Role
from reviewapp.projects.signals import reviewer_leaving


def require_site_admin(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only a site admin manages users.")


def _check_role(role: str) -> None:
    if role not in Role.values:
        raise InputError(f"A role is one of {', '.join(Role.values)}.")


def _lock(project: Project) -> None:
    """Changes of membership take turns, so that each event says truly what the role was."""
    Project.objects.select_for_update(no_key=True).only("id").get(id=project.id)


@transaction.atomic
def set_role(*, project: Project, user: User, member: User, role: str) -> None:
    """Add a member, or change their role."""
    _check_role(role)
    if member.is_superuser and role != Role.ADMIN:
        raise InputError(f"{member.username} is a site admin, and so an admin of every project.")
    _lock(project)
    was = project.memberships.filter(user=member).values_list("role", flat=True).first()
    if was == role:
        return
    if was is None:
        require_active(member)
    project.memberships.update_or_create(user=member, defaults={"role": role})
    if role == Role.AUDITOR:
        reviewer_leaving.send(Project, project=project, member=member, actor=user.username)
    if not member.is_superuser:  # A site admin's standing does not depend on a role.
        _end_invitations(project, member, user.username)
    data = {"member": member.username, "role": role} | ({"was": was} if was else {})
    chain.append(project, "member.changed" if was else "member.added", actor=user.username, data=data)


@transaction.atomic
def remove_member(*, project: Project, user: User, member: User) -> None:
    _lock(project)
    membership = project.memberships.filter(user=member).first()
    if membership is None:
        raise Http404(f"{member.username} is not a member of this project.")
    membership.delete()
    if not member.is_superuser:
        reviewer_leaving.send(Project, project=project, member=member, actor=user.username)
        _end_invitations(project, member, user.username)
    data = {"member": member.username, "was": membership.role}
    chain.append(project, "member.removed", actor=user.username, data=data)


def open_invitations(project: Project) -> QuerySet[Invitation]:
    return Invitation.objects.filter(project_id=project.id, expires_at__gt=timezone.now()).order_by("-id")


@transaction.atomic
def invite(*, project: Project, user: User, role: str, note: str = "") -> str:
    """The path of a link with which one person can join."""
    _check_role(role)
    if len(note) > 100 or not note.isprintable():
        raise InputError("An invitation's note has at most 100 printable characters.")
    secret = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        project_id=project.id,
        role=role,
        note=note,
        digest=credentials.digest(secret),
        created_by=user,
        expires_at=timezone.now() + credentials.LINK_LIFE,
    )
    data = {"invitation": invitation.id, "role": role}
    chain.append(project, "invitation.created", actor=user.username, data=data)
    return f"/join/{secret}/"


@transaction.atomic
def revoke_invitation(*, project: Project, user: User, invitation_id: int) -> None:
    _lock(project)
    invitation = open_invitations(project).filter(id=invitation_id).first()
    if invitation is None:
        raise Http404("There is no such invitation: it was used, revoked or has expired.")
    invitation.delete()
    chain.append(project, "invitation.revoked", actor=user.username, data={"invitation": invitation_id})


def _end_invitations(project: Project, maker: User, actor: str) -> None:
    """For good, when their maker's standing changes: becoming an admin again must not revive them."""
    made = open_invitations(project).filter(created_by=maker)
    ended = list(made.values_list("id", flat=True))
    made.delete()
    for invitation_id in ended:
        chain.append(project, "invitation.revoked", actor=actor, data={"invitation": invitation_id})


def find_invitation(secret: str) -> tuple[Invitation, Project]:
    """An invitation holds only while its maker is an active admin of the project."""
    live = Invitation.objects.filter(expires_at__gt=timezone.now(), created_by__is_active=True)
    if invitation := live.filter(digest=credentials.digest(secret)).first():
        project = projects_of(invitation.created_by).filter(id=invitation.project_id).first()
        if project and project.can_manage:
            return invitation, project
    raise Http404("This invitation was used already, was revoked or has expired. Ask for a new one.")


@transaction.atomic
def accept_invitation(*, secret: str, member: User) -> Project:
    """Someone who is a member already keeps their role, and the invitation stays open."""
    _lock(find_invitation(secret)[1])
    invitation, project = find_invitation(secret)  # Again: someone else may have used it meanwhile.
    if not projects_of(member).filter(id=project.id).exists():
        project.memberships.create(user=member, role=invitation.role)
        data = {"member": member.username, "role": invitation.role, "invitation": invitation.id}
        invitation.delete()
        chain.append(project, "member.added", actor=member.username, data=data)
    return project


@transaction.atomic
def set_active(*, member: User, user: User | None, active: bool) -> None:
    """Deactivation ends a person's sessions, tokens, links, invitations and assignments. Roles stay."""
    admins = list(User.objects.filter(is_superuser=True, is_active=True).select_for_update(no_key=True))
    if not active and admins == [member]:
        raise InputError(f"{member.username} is the only active site admin. Add another first.")
    if not User.objects.filter(id=member.id, is_active=not active).update(is_active=active):
        return
    member.is_active = active
    if not active:
        credentials.revoke_tokens(member)
        member.links.all().delete()
        member.end_sessions()
    action = "member.activated" if active else "member.deactivated"
    actor = user.username if user else ""
    for project in projects_of(member).order_by("id"):
        if not active:
            reviewer_leaving.send(Project, project=project, member=member, actor=actor)
        _end_invitations(project, member, actor)
        chain.append(project, action, actor=actor, data={"member": member.username})
