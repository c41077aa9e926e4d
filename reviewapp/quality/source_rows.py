"""How each source stands, in the words of the Quality page."""

from collections import Counter
from dataclasses import dataclass

from django.template.defaultfilters import pluralize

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
    known = (own for own in standings_in(seen) if own.groups or own.trust)
    return sorted(
        (SourceRow(own.source.name, *_words(own, front)) for own in known), key=lambda row: row.name
    )


def _words(standing: Standing, front: set[int]) -> tuple[str, str, str]:
    trust, threshold = standing.trust, standing.threshold
    if threshold is not None:
        which = f"from a confidence of {level(threshold)}" if threshold else "unless it doubts them itself"
        how = "It has earned that" if trust and trust.threshold is not None else "It needs no trial for that"
        return "success", "Trusted", f"Its answers are accepted {which}. {how}."
    lost = f"{trust.why} " if trust else ""
    owed = len(front & {check.answer for check in standing.checks if not check.outcome})
    if trial := standing.promising_trial():
        owed = max(trial.likely, owed)
    if owed:
        return "running", "On trial", f"{lost}{_progress(standing, owed)}"
    if trust:
        return "error", "Not trusted now", trust.why
    if found := _errors_found(standing):
        return "warning", "Not trusted", f"{found} That is too many for {target(standing.max_error)}."
    fewest = round(1.25 * rules.checks_for(0, standing.max_error, CONFIDENCE), -1)
    return (
        "",
        "Not trusted yet",
        f"It can earn trust once it has given about {fewest:,.0f} confident answers.",
    )


def _progress(standing: Standing, owed: int) -> str:
    said = [f"It needs about {owed:,} more random check{pluralize(owed)}, which Review deals first."]
    if found := _errors_found(standing):
        said.append(f"{found} Each error calls for more.")
    if skipped := sum(standing.seen.passed_over[lot] for lot in {group.lot for group in standing.groups}):
        said.append(
            f"Skipped checks hold it up, and there are {skipped:,}. Press Z in Review to get them back."
        )
    return " ".join(said)


def _errors_found(standing: Standing) -> str:
    answered, lots = [check for check in standing.checks if check.answered_at], standing.seen.lots
    wrong = Counter(
        lots[own.lot].label for own in answered if own.outcome == Check.Outcome.WRONG and own.lot in lots
    )
    if not wrong:
        return ""
    [(label, most)] = wrong.most_common(1)
    has_others = any(group.label != label for group in standing.groups)
    where = f", {most:,} of them in {label}" if has_others and most > 1 else ""
    return f"Of {len(answered):,} random checks, {wrong.total():,} found an error{where}."
