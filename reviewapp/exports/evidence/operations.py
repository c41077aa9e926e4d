from dataclasses import asdict

from django.urls import reverse

from reviewapp.exports.evidence.replay import replay
from reviewapp.operations.kinds import Receipt, Result, operation
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work


def _replayed(done: Operation) -> Receipt:
    text = (
        "The trail verifies, and yields the records." if done.result["matches"] else "It found differences."
    )
    url = f"{reverse('audit-proof', args=[done.project.slug])}?operation={done.id}"
    return Receipt(text, url, follow=True)


@operation("trail.replay", title="Verify and replay the trail", receipt=_replayed, in_steps=True)
def replay_trail(work: Work) -> Result:
    result = replay(work.project, work.progress)
    return asdict(result) | {"matches": result.matches}
