"""Fields, links, attributes and removals become answers and marks.

New answers are written out of sight, with the status that they are to have. The operation `upgrade.answers`
then gives them their standing, their items and their entries in the trail.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db import migrations

STATEMENTS = (
    "UPDATE documents_document SET state = 'removed' WHERE state = 'erased' AND digest <> ''",
    # Before there was the option, every import of truth added to what was there.
    """
    UPDATE documents_import SET options = options || '{"add_truth": true}'
    WHERE options <> '{}' AND NOT options ? 'add_truth'
    """,
    """
    INSERT INTO documents_claim (document_id, upload_id)
    SELECT DISTINCT s.document_id, s.upload_id FROM documents_submission s
    JOIN documents_document d ON d.id = s.document_id WHERE s.upload_id <> d.upload_id
    """,
    """
    UPDATE review_answer a SET overridden = kept ->> 1, settled = kept ->> 2,
        removal_id = CASE r.kind WHEN 'label' THEN r.id END
    FROM removal_mark m JOIN mistakes_removal r ON r.id = m.removal_id, jsonb_array_elements(m.spans) kept
    WHERE a.id = (kept ->> 0)::bigint AND a.status = 'retired'
    """,
    """
    UPDATE review_item i SET paused = true FROM removal_mark m, jsonb_array_elements_text(m.items) kept
    WHERE i.id = kept::bigint AND i.state = 'withdrawn'
    """,
    "DELETE FROM removal_mark m USING mistakes_removal r WHERE r.id = m.removal_id AND r.kind = 'label'",
    """
    UPDATE review_answer a SET typed = true FROM review_decision d JOIN review_remark r ON r.decision_id = d.id
    WHERE d.answer_id = a.id AND d.action = 'accept' AND d.resolves AND r.value = a.value
        AND r.value IS DISTINCT FROM r.value_before
        AND NOT EXISTS (SELECT FROM review_decision undo WHERE undo.undoes_id = d.id)
    """,
    # An inspection stood a span in for each empty cell. Those that did not become a value are blanks.
    """
    UPDATE review_answer a SET kind = 'cell', start = NULL, "end" = NULL, value = NULL,
        status = CASE WHEN status = 'needs_review' THEN status ELSE 'retired' END,
        overridden = CASE coalesce(nullif(overridden, ''), status)
            WHEN 'rejected' THEN 'verified' WHEN 'retired' THEN 'auto_accepted' ELSE overridden END
    WHERE a.id IN (SELECT span_id FROM inspections_member WHERE prediction_id IS NULL)
        AND a.prediction_id IS NULL AND successors = '{}' AND coalesce(nullif(overridden, ''), status) <> 'verified'
        AND a.document_id IN (SELECT id FROM documents_document WHERE state <> 'erased')
        AND NOT EXISTS (
            SELECT FROM review_answer other WHERE other.document_id = a.document_id AND other.label = a.label
                AND other.id <> a.id AND other.status NOT IN ('rejected', 'retired')
        )
    """,
    # Truth used to settle each field that it marked, and every field if it was complete.
    """
    UPDATE documents_submission s SET kept = kept || jsonb_build_object('closed', fields.names) FROM (
        SELECT s.id, jsonb_agg(l.name ORDER BY l.name) AS names
        FROM documents_submission s JOIN documents_document d ON d.id = s.document_id
        JOIN projects_label l ON l.project_id = d.project_id AND l.field <> ''
        WHERE s.truth AND ((s.kept ->> 'complete')::boolean OR EXISTS (
            SELECT FROM jsonb_array_elements(s.kept -> 'marks') mark WHERE mark ->> 3 = l.name
        )) GROUP BY s.id
    ) fields WHERE fields.id = s.id
    """,
)
WEIGHT = {"person": 2, "import": 1, "": 0}
DOCUMENTS_AT_A_TIME = 200
# A document, the columns of a new answer, whether an import proposed it, and whether any run did.
Found = tuple[int, dict[str, Any], bool, bool]


def heirs(span_id: int, spans: dict[int, Any]) -> list[int]:
    """The spans that have taken its place. One that was rejected keeps what it had, for an undo."""
    waiting, seen, found = [span_id], {span_id}, []
    while waiting:
        span = spans[waiting.pop()]
        if span.status == "retired" and span.successors:
            waiting += [heir for heir in span.successors if heir not in seen]
            seen.update(span.successors)
        else:
            found.append(span.id)
    return found or [span_id]


def links_of(rows: Iterable[Any], spans: dict[int, Any]) -> Iterator[Found]:
    """Where several came to the same link, a person's counted, and then an import's."""
    found = {}
    for link in sorted(rows, key=lambda link: (WEIGHT[link.settled], link.id)):
        for source in {link.source_id, *heirs(link.source_id, spans)}:
            for target in {link.target_id, *heirs(link.target_id, spans)} - {source}:
                found[source, target, link.label] = link
    for (source, target, label), link in found.items():
        own = {"kind": "link", "owner_id": source, "target_id": target, "label": label}
        state = {"overridden": link.status, "settled": link.settled, "confidence": link.confidence}
        yield link.document_id, own | state, link.proposed and link.imported, link.proposed


def attributes_of(rows: Iterable[Any], spans: dict[int, Any], imports: set[int]) -> Iterator[Found]:
    ordered = sorted(rows, key=lambda row: (WEIGHT[row.settled], row.id))
    found = {heir: row for row in ordered for heir in (row.span_id, *heirs(row.span_id, spans))}
    for span_id, row in found.items():
        said = spans[row.span_id].prediction
        for name, value in row.values.items():
            own = {"kind": "cell", "owner_id": span_id, "label": name, "settled": row.settled}
            own["value"] = str(value).lower() if isinstance(value, bool) else value
            own["overridden"] = "verified" if row.settled else "auto_accepted"
            yield row.document_id, own, bool(said and said.run_id in imports), not row.settled


def move_links_and_attributes(apps: Any, _: Any) -> None:
    link, description = (apps.get_model("links", name) for name in ("Link", "Description"))
    links = link.objects.exclude(status="retired").exclude(document__state="erased")
    ids = {*links.values_list("document", flat=True), *description.objects.values_list("document", flat=True)}
    imports = set(
        apps.get_model("runs", "Run").objects.filter(engines__has_key="import").values_list("id", flat=True)
    )
    ordered = sorted(ids)
    for at in range(0, len(ordered), DOCUMENTS_AT_A_TIME):
        batch = ordered[at : at + DOCUMENTS_AT_A_TIME]
        answers = apps.get_model("review", "Answer").objects.filter(document__in=batch)
        spans = answers.select_related("prediction").in_bulk()
        found = [
            *links_of(links.filter(document__in=batch), spans),
            *attributes_of(description.objects.filter(document__in=batch), spans, imports),
        ]
        store(apps, found, spans, imports)


def store(apps: Any, found: list[Found], spans: dict[int, Any], imports: set[int]) -> None:
    """Each that a run proposed gets a prediction, in the last pass of that sort over its document."""
    answer, prediction = (apps.get_model("review", name) for name in ("Answer", "Prediction"))
    documents = {document_id for document_id, *_ in found}
    passes = apps.get_model("runs", "Pass").objects.filter(document__in=documents).order_by("id")
    runs = {(row.document_id, row.run_id in imports): row.run_id for row in passes}
    policies = apps.get_model("projects", "Project").objects.select_related("policy").in_bulk()
    rows, said = [], []
    for document_id, own, is_imported, was_proposed in found:
        project_id = spans[own["owner_id"]].project_id
        row = answer(project_id=project_id, document_id=document_id, status="retired", version=0, **own)
        rows.append(row)
        if was_proposed and (run_id := runs.get((document_id, is_imported))):
            policy = policies[project_id].policy
            row.policy_id = policy.id
            row.unproven = is_imported and not (policy.set_by_hand or policy.max_error is not None)
            said.append((row, run_id, is_imported))
    answer.objects.bulk_create(rows)
    sent = defaultdict(list)
    for row, run_id, is_imported in said:
        row.prediction = prediction.objects.create(
            **{name: getattr(row, name) for name in ("document_id", "label", "value", "confidence")},
            answer_id=row.id,
            run_id=run_id,
            engines=["import" if is_imported else "learned"],
            flags=["GUESSED"] if row.overridden == "needs_review" and not row.unproven else [],
        )
        if is_imported:
            sent[row.document_id].append(row.prediction.id)
    answer.objects.bulk_update([row for row, *_ in said], ["prediction"], batch_size=500)
    submissions = apps.get_model("documents", "Submission").objects.filter(document__in=sent, truth=False)
    for submission in {row.document_id: row for row in submissions.order_by("id")}.values():
        if submission.kept:
            submission.kept["predictions"] += sent[submission.document_id]
            submission.save(update_fields=["kept"])


def leave_operations(apps: Any, _: Any) -> None:
    """Those that the upgrade works off, and one for each job of a kind that is now an operation."""
    operation, job = (apps.get_model("operations", name) for name in ("Operation", "Job"))
    for project in (
        apps.get_model("projects", "Project").objects.filter(erased_at=None).select_related("policy")
    ):
        has_structure = project.labels.exclude(field="").exists() or project.removals.exists()
        answers = apps.get_model("review", "Answer").objects.filter(project=project)
        if has_structure or answers.exclude(kind="span").exists():
            operation.objects.create(project=project, kind="upgrade.answers")
        policy = project.policy
        if (
            policy.max_error is not None
            and not policy.suspension
            and "setup" not in (policy.certificate or {})
        ):
            operation.objects.create(project=project, kind="upgrade.certificate")
    for old in job.objects.filter(kind="reroute"):
        arguments = {"back": False} | old.payload
        made = operation.objects.create(project_id=old.project_id, kind="policy.reroute", arguments=arguments)
        job.objects.filter(id=old.id).update(kind="operation", operation=made, payload={}, state="waiting")


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0011_claims"),
        ("operations", "0001_initial"),
        ("projects", "0008_link_kinds"),
        ("quality", "0003_inspections"),
        ("removal", "0002_mark"),
        ("review", "0010_one_value"),
        ("runs", "0004_last_prediction"),
    ]

    operations = [
        migrations.RunSQL(STATEMENTS),
        migrations.RunPython(move_links_and_attributes),
        migrations.RunPython(leave_operations),
    ]
