from django.db import migrations

# Until now each import of ground truth added to the ones before it. The trail says which spans each settled.
_KEEP_MARKS = """
WITH settled AS (
    SELECT r.upload_id, s.document_id, jsonb_agg(
        jsonb_build_array(s.start, s."end", s.parts, s.label, s.value, s.status) ORDER BY s.id
    ) AS marks
    FROM audit_event e
    JOIN runs_run r ON r.id = (e.payload::jsonb #>> '{data,run}')::bigint
    CROSS JOIN jsonb_to_recordset(e.payload::jsonb -> 'spans') AS said (id bigint)
    JOIN review_span s ON s.id = said.id AND s.settled = 'import' AND s.status <> 'retired'
    WHERE e.action = 'truth.imported' GROUP BY 1, 2
)
UPDATE documents_submission target SET kept = jsonb_build_object(
    'marks', coalesce(settled.marks, '[]'), 'complete', d.complete, 'adds', true
)
FROM documents_submission b JOIN documents_document d ON d.id = b.document_id
LEFT JOIN settled ON (settled.upload_id, settled.document_id) = (b.upload_id, b.document_id)
WHERE target.id = b.id AND b.truth AND b.payload = ''
"""


class Migration(migrations.Migration):
    dependencies = [
        ("mistakes", "0001_initial"),
        ("audit", "0001_initial"),
        ("review", "0001_initial"),
        ("runs", "0001_initial"),
    ]

    operations = [migrations.RunSQL(_KEEP_MARKS, migrations.RunSQL.noop)]
