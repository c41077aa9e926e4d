from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import Q

from reviewapp.accounts.models import User
from reviewapp.documents.models import Import
from reviewapp.projects.models import Project


class Operation(models.Model):
    """Long work as its owner sees it. It outlives its jobs, and is never erased, so it quotes no document."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    project = models.ForeignKey(Project, models.PROTECT, related_name="operations", db_index=False)
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # None: the system itself.
    kind = models.CharField(max_length=40)  # See reviewapp.operations.kinds.
    arguments = models.JSONField(default=dict)
    key = models.CharField(max_length=200, null=True)  # noqa: DJ001 (null: the client sent none)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    cancellable = models.BooleanField(default=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(null=True)
    checkpoint = models.JSONField(default=dict)  # Where an attempt that follows a crash goes on.
    result = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "key"], name="started_once")]
        indexes = [
            models.Index(fields=["project", "-id"], name="operation_latest"),
            models.Index(fields=["project", "kind"], condition=Q(state="running"), name="operation_running"),
        ]

    def get_absolute_url(self) -> str:
        return f"/operations/{self.id}/"

    @property
    def running(self) -> bool:
        return self.state == self.State.RUNNING


class Job(models.Model):
    """Work that is owed. The row goes in the transaction that stores the work's result."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        FAILED = "failed"

    project = models.ForeignKey(Project, models.PROTECT, related_name="jobs")
    upload = models.ForeignKey(Import, models.PROTECT, null=True, related_name="jobs")
    operation = models.ForeignKey(Operation, models.PROTECT, null=True, related_name="jobs")
    kind = models.CharField(max_length=20)  # A key of settings.JOBS.
    payload = models.JSONField(default=dict)  # Ids and switches, never text.
    lane = models.CharField(max_length=10, default="work")  # Its Celery queue.
    turn = models.IntegerField(default=0)  # Its place in its import. Low goes first, so none is starved.
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    attempts = models.IntegerField(default=0)
    token = models.UUIDField(null=True)  # Of the attempt that may commit.
    heartbeat = models.DateTimeField(null=True)
    failure = models.TextField(blank=True)

    class Meta:
        db_table = "runs_job"
        indexes = [models.Index(fields=["lane", "turn", "id"], condition=Q(state="waiting"), name="job_next")]


class Bookmark(models.Model):
    """How far one kind of job has followed a project's trail: see reviewapp.operations.following."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=20)
    sequence = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "kind"], name="one_bookmark")]
