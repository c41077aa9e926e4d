from datetime import timedelta

from django.utils import timezone

from reviewapp.operations import following
from reviewapp.operations.ledger import run_next
from reviewapp.operations.models import Job
from reviewapp.projects.models import Project


def is_behind():
    return following.behind("quality", Project.objects.all()).exists()


def test_a_follower_is_called_once_and_again_when_the_trail_has_grown(cast):
    assert is_behind()
    following.call(cast.project, "quality")
    following.call(cast.project, "quality")
    assert (run_next("work"), run_next("work"), is_behind()) == (True, False, False)
    cast.upload({"id": "a", "text": "Nothing."})
    assert is_behind()


def test_a_follower_that_failed_rests_and_is_then_called_again(cast):
    following.call(cast.project, "quality")
    for age, state in ((0, "failed"), (2, "waiting")):
        Job.objects.update(state="failed", heartbeat=timezone.now() - timedelta(minutes=age))
        following.call(cast.project, "quality")
        assert Job.objects.get().state == state
