"""How each source stands, in the words of the Quality page."""

from dataclasses import dataclass

from extraction.scoring.sample import trust as rules
from extraction.scoring.sample.bounds import CONFIDENCE
from reviewapp.quality.following import standings_in
from reviewapp.quality.snapshot import Snapshot
from reviewapp.quality.standing import Standing
from reviewapp.quality.templatetags.quality import level, target
from reviewapp.review.checks import in_front
from reviewapp.review.models import Check


@dataclass(frozen=True)
class SourceRow:
    name: str
    tone: str  # Of its badge.
    state: str
    why: str


def source_rows(seen: Snapshot) -> list[SourceRow]:
    front = set(in_front(seen.project).values_list("answer", flat=True))
    return [
        SourceRow(own.source.name, *_words(own, front))
        for own in standings_in(seen)
        if own.groups or own.trust
    ]


def _words(standing: Standing, front: set[int]) -> tuple[str, str, str]:
    trust, threshold = standing.trust, standing.threshold
    owed = len(front & {check.answer for check in standing.checks if not check.outcome})
    if trust and threshold is not None and trust.threshold is not None:
        which = f"from a confidence of {level(threshold)}" if threshold else "also if they have no confidence"
        return (
            "success",
            "Trusted",
            f"Its answers are accepted {which}. That rests on {trust.decisions:,} decisions.",
        )
    if threshold is not None:
        return (
            "success",
            "Trusted",
            f"Its answers are accepted from a confidence of {level(threshold)}, as usual.",
        )
    lost = f"{trust.why} " if trust else ""
    if not owed and (trial := standing.promising_trial()):
        owed = trial.plan.checks
    if owed:
        return (
            "running",
            "On trial",
            f"{lost}Its confident answers wait while Review deals {owed:,} random checks.",
        )
    if trust:
        return "error", "Not trusted now", trust.why
    answered = [check.outcome for check in standing.checks if check.answered_at]
    if wrong := answered.count(Check.Outcome.WRONG):
        found = f"{wrong:,} of {len(answered):,} random checks were wrong"
        return (
            "warning",
            "Not trusted",
            f"{found}, too many to show that it holds {target(standing.max_error)}.",
        )
    fewest = rules.checks_for(0, standing.max_error, CONFIDENCE)
    return (
        "",
        "Not trusted yet",
        f"It can earn trust once it has given well over {fewest:,} confident answers.",
    )
