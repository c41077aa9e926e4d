"""An inspection keeps its figures. The checks of each project's latest become the beginning of its sample."""

import math
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone


def keep_figures(apps: Any, schema_editor: Any) -> None:
    for inspection in apps.get_model("quality", "Inspection").objects.select_related("pile"):
        answers, is_open = inspection.answers, inspection.state == "open"
        inspection.pile_at = inspection.pile.created_at
        inspection.checked = sum(answer != "waiting" for answer in answers)
        inspection.wrong = sum(answer in ("wrong", "lost") for answer in answers)
        inspection.checks_left = answers[: inspection.through].count("waiting") if is_open else 0
        if (
            is_open and inspection.parent_id
        ):  # Its draw was from a part of the pile, which no lot can stand for.
            inspection.state, inspection.checks_left, inspection.ended_at = "cancelled", 0, timezone.now()
        inspection.save()


def begin_samples(apps: Any, schema_editor: Any) -> None:
    whole = apps.get_model("quality", "Inspection").objects.filter(parent=None)
    for inspection in whole.order_by("project", "-id").distinct("project"):
        if inspection.state in ("open", "passed"):
            _carry_over(apps, inspection, series=whole.filter(project=inspection.project_id).count())


def _carry_over(apps: Any, inspection: Any, series: int) -> None:
    answer, lot, draw, check = (apps.get_model("review", name) for name in ("Answer", "Lot", "Draw", "Check"))
    own, members = {"project_id": inspection.project_id}, inspection.pile.members
    lots = {
        label: lot.objects.create(**own, after=0, band=0, label=label, spot_check_rate=0, is_sampled=True).id
        for label in members.values_list("label", flat=True).distinct()
    }
    for label, lot_id in lots.items():
        same = members.filter(label=label, span_id=OuterRef("id"))
        is_unchanged = Exists(same.filter(prediction_id=OuterRef("prediction")))
        is_still_blank = Q(prediction=None, start=None, value=None) & Exists(same.filter(prediction_id=None))
        answer.objects.filter(is_unchanged | is_still_blank, **own).update(lot_id=lot_id)
    exposure = -math.log1p(-len(inspection.answers) / (inspection.population + 1))
    groups = [[sorted(lots.values()), inspection.population, exposure]]
    made = draw.objects.create(**own, series=series, purpose="inspection", groups=groups)
    drawn = {member.span_id: member for member in members.filter(span_id__in=inspection.sample)}
    check.objects.bulk_create(
        check(
            **own,
            answer_id=id,
            document_id=drawn[id].document_id,
            kind="drawn",
            draw_id=made.id,
            lot_id=lots[drawn[id].label],
            band=0,
            is_blank=drawn[id].prediction_id is None,
            outcome="" if outcome == "waiting" else outcome,
            created_at=inspection.created_at,
            answered_at=timezone.now() if outcome in ("right", "wrong") else None,
        )
        for id, outcome in zip(inspection.sample, inspection.answers, strict=False)
    )
    inspection.draw_id = made.id
    inspection.save()


def leave_operations(apps: Any, schema_editor: Any) -> None:
    operations = apps.get_model("operations", "Operation").objects
    operations.filter(kind="upgrade.certificate").delete()
    for project in apps.get_model("projects", "Project").objects.filter(erased_at=None):
        operations.create(project=project, kind="upgrade.sources")
    for old in operations.filter(kind="inspection.return"):
        old.kind, old.arguments = "policy.reroute", {}
        old.result = old.result and old.result | {"released": 0}
        if old.state == "running":
            old.state, old.ended_at = "cancelled", timezone.now()
        old.save()
    apps.get_model("quality", "Summary").objects.update(figures=None, sequence=-1, made_at=None, watched=-1)


class Migration(migrations.Migration):
    dependencies = [
        ("quality", "0004_inspection_figures"),
        ("removal", "0004_bare_marks"),
        ("review", "0012_sample"),
    ]

    operations = [migrations.RunPython(step) for step in (keep_figures, begin_samples, leave_operations)]
