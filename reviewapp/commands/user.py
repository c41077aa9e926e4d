"""`spanreview user add|reset|deactivate|activate|list`."""

import argparse
import sys

from extraction.errors import InputError
from reviewapp.runtime import environment
from reviewapp.runtime.session import django_session

_ACTIONS = {
    "add": "Make a user, and print a one-time link to set a password",
    "reset": "End a user's password, sessions and tokens, and print a one-time link to set a new password",
    "deactivate": "End a user's sessions, tokens, links and invitations, and keep their history",
    "activate": "Let a deactivated user sign in again",
    "list": "Print every user",
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for action, summary in _ACTIONS.items():
        subparser = actions.add_parser(action, help=summary, description=summary + ".")
        if action != "list":
            subparser.add_argument("name", metavar="NAME")
        if action == "add":
            subparser.add_argument(
                "--site-admin", action="store_true", help="may make projects and users, and run every project"
            )


def run(arguments: argparse.Namespace) -> int:
    with django_session():
        from reviewapp.errors import REFUSALS

        try:
            _act(arguments)
        except REFUSALS as error:
            raise InputError(str(error)) from None
    return 0


def _act(arguments: argparse.Namespace) -> None:
    from reviewapp.accounts.credentials import LINK_LIFE, create_link, reset_password
    from reviewapp.accounts.models import User
    from reviewapp.accounts.users import add_user, find_user
    from reviewapp.projects.members import set_active

    if arguments.action == "list":
        for user in User.objects.order_by("username"):
            kind = "site admin" if user.is_superuser else "user"
            print(user.username, kind, "active" if user.is_active else "deactivated", sep="\t")
    elif arguments.action in ("activate", "deactivate"):
        set_active(member=find_user(arguments.name), user=None, active=arguments.action == "activate")
        print(f"{arguments.name} is {arguments.action}d.", file=sys.stderr)
    else:
        if arguments.action == "add":
            user = add_user(arguments.name, site_admin=arguments.site_admin)
            path = create_link(user)
        else:
            user = find_user(arguments.name)
            path = reset_password(user)
            print(
                f"{user.username} is signed out, and their password and tokens no longer work.",
                file=sys.stderr,
            )
        print(
            f"This link signs {user.username} in once, within {LINK_LIFE.days} days, to set a password:",
            file=sys.stderr,
        )
        print(environment.public_url() + path)
