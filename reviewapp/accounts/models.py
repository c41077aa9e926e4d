from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """A superuser makes projects and users, and is an admin of every project.

    Users are deactivated and never deleted or renamed, because the trail names them.
    """

    # "ISSUER SUBJECT" at the OpenID Connect provider.
    identity = models.TextField(null=True, unique=True)  # noqa: DJ001 (null: not connected)
    session_epoch = models.IntegerField(db_default=0, default=0)  # Sessions of an earlier epoch are void.

    @property
    def has_password(self) -> bool:
        return bool(self.password) and self.has_usable_password()

    @property
    def needs_password(self) -> bool:
        """Whether they would be locked out once they sign out."""
        return not self.has_password and not self.identity

    def end_sessions(self) -> None:
        self.session_epoch += 1
        self.save(update_fields=["session_epoch"])

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}:{self.session_epoch}"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)  # The token itself is shown once, and never stored.
    hint = models.CharField(max_length=12)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)


class SignInLink(models.Model):
    """Signs its user in once, so that they can set a password."""

    user = models.ForeignKey(User, models.CASCADE, related_name="links")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Invitation(models.Model):
    """Lets one person join a project, with the account that they have or a new one."""

    project_id = models.BigIntegerField(db_index=True)
    role = models.CharField(max_length=10)
    note = models.CharField(max_length=100, blank=True)  # Who it is for.
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()


class Attempt(models.Model):
    """A try at a password that has not succeeded. It is kept here so that wiping Redis resets nothing."""

    name = models.CharField(max_length=64, db_index=True)  # A keyed hash: people type passwords as names.
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(db_index=True)


class SentForm(models.Model):
    """A form that was acted on. See reviewapp.accounts.repeats."""

    digest = models.CharField(max_length=64, unique=True)
    led_to = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
