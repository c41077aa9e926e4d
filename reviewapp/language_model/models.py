from django.conf import settings
from django.db import models


class SavedServer(models.Model):
    """The server that a site admin set up. There is at most one."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    url = models.TextField()
    model = models.TextField()
    encrypted_key = models.TextField(blank=True)
    timeout = models.IntegerField()
    concurrency = models.IntegerField()
    changed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_saved_server")]
