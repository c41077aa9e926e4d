"""Members, invitations, users and API tokens."""

from datetime import datetime
from typing import Any, Literal

from django.conf import settings
from ninja import Field, Router, Schema, Status

from reviewapp.accounts import credentials
from reviewapp.accounts.models import User
from reviewapp.accounts.users import add_user, find_user
from reviewapp.projects import members
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for

router = Router()
RoleName = Literal["admin", "reviewer", "auditor"]


class MemberChange(Schema):
    role: RoleName


class Member(MemberChange):
    user: str
    active: bool


class NewInvitation(MemberChange):
    note: str = Field("", description="Who it is for.")


class OpenInvitation(NewInvitation):
    id: int
    expires_at: datetime


class OneTimeLink(Schema):
    link: str = Field(description="Works once, for seven days, and is not shown again.")


class NewUser(Schema):
    name: str
    site_admin: bool = False


class UserChange(Schema):
    active: bool


class UserAccount(Schema):
    name: str
    site_admin: bool
    active: bool


class NewToken(Schema):
    name: str = ""


class ListedToken(Schema):
    id: int
    name: str
    hint: str = Field(description="The token's first characters.")
    created_at: datetime


class MadeToken(Schema):
    id: int
    token: str = Field(description="It is not shown again.")


def _account(user: User) -> dict[str, Any]:
    return {"name": user.username, "site_admin": user.is_superuser, "active": user.is_active}


@router.get("/projects/{slug}/members", response=list[Member])
def list_members(request: Request, slug: str) -> Any:
    """Site admins are admins of every project, whether or not they are listed."""
    rows = project_for(request.user, AUDIT, slug=slug).memberships.select_related("user")
    return [
        {"user": row.user.username, "role": row.role, "active": row.user.is_active}
        for row in rows.order_by("user__username")
    ]


@router.put("/projects/{slug}/members/{user}", response=Member)
def put_member(request: Request, slug: str, user: str, change: MemberChange) -> Any:
    """Add a user to the project, or change their role."""
    project = project_for(request.user, MANAGE, slug=slug)
    member = find_user(user)
    members.set_role(project=project, user=request.user, member=member, role=change.role)
    return {"user": member.username, "role": change.role, "active": member.is_active}


@router.delete("/projects/{slug}/members/{user}", response={204: None})
def remove_member(request: Request, slug: str, user: str) -> Any:
    project = project_for(request.user, MANAGE, slug=slug)
    members.remove_member(project=project, user=request.user, member=find_user(user))
    return Status(204, None)


@router.get("/projects/{slug}/invitations", response=list[OpenInvitation])
def list_invitations(request: Request, slug: str) -> Any:
    return members.open_invitations(project_for(request.user, AUDIT, slug=slug))


@router.post("/projects/{slug}/invitations", response={201: OneTimeLink})
def create_invitation(request: Request, slug: str, invitation: NewInvitation) -> Any:
    """A link with which one person joins, with the account that they have or a new one."""
    project = project_for(request.user, MANAGE, slug=slug)
    path = members.invite(project=project, user=request.user, role=invitation.role, note=invitation.note)
    return Status(201, {"link": settings.PUBLIC_URL + path})


@router.delete("/projects/{slug}/invitations/{int:id}", response={204: None})
def revoke_invitation(request: Request, slug: str, id: int) -> Any:
    project = project_for(request.user, MANAGE, slug=slug)
    members.revoke_invitation(project=project, user=request.user, invitation_id=id)
    return Status(204, None)


@router.get("/users", response=list[UserAccount])
def list_users(request: Request) -> Any:
    members.require_site_admin(request.user)
    return [_account(user) for user in User.objects.order_by("username")]


@router.post("/users", response={201: OneTimeLink})
def create_user(request: Request, user: NewUser) -> Any:
    """Make a user. The link signs them in, so that they can set a password."""
    members.require_site_admin(request.user)
    path = credentials.create_link(add_user(user.name, site_admin=user.site_admin))
    return Status(201, {"link": settings.PUBLIC_URL + path})


@router.patch("/users/{user}", response=UserAccount)
def change_user(request: Request, user: str, change: UserChange) -> Any:
    """Deactivate a user, or let them back in. Their history stays."""
    members.require_site_admin(request.user)
    member = find_user(user)
    members.set_active(member=member, user=request.user, active=change.active)
    return _account(member)


@router.post("/users/{user}/reset", response={201: OneTimeLink})
def reset_user(request: Request, user: str) -> Any:
    """Ends the user's password and sessions, and gives a link with which they set a new password."""
    members.require_site_admin(request.user)
    path = credentials.reset_password(find_user(user))
    return Status(201, {"link": settings.PUBLIC_URL + path})


@router.get("/tokens", response=list[ListedToken])
def list_tokens(request: Request) -> Any:
    """Your own tokens."""
    return credentials.live_tokens(request.user)


@router.post("/tokens", response={201: MadeToken})
def create_token(request: Request, token: NewToken) -> Any:
    secret = credentials.create_token(request.user, token.name)
    return Status(201, {"id": request.user.tokens.get(digest=credentials.digest(secret)).id, "token": secret})


@router.delete("/tokens/{int:id}", response={204: None})
def revoke_token(request: Request, id: int) -> Any:
    credentials.revoke_token(request.user, id)
    return Status(204, None)
