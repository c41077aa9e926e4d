"""Postgres keeps samples of each column for its planner, which would outlive an erasure. These get none."""

from django.db import migrations

QUOTING = {
    "documents_document": {"text": "name text meta failure", "jsonb": "doubts omissions"},
    "documents_import": {"text": "name failure"},
    "documents_chunk": {"bytea": "data"},
    "documents_problem": {"text": "source message"},
    "documents_submission": {"text": "payload", "jsonb": "kept"},
    "review_span": {"text": "value"},
    "review_prediction": {"text": "value notes", "jsonb": "alternatives", "bytea": "sketch"},
    "review_item": {"jsonb": "suggested"},
    "review_issue": {"text": "message raw"},
    "review_remark": {"text": "comment value_before value"},
    "runs_call": {"text": "output request response"},
    "runs_reply": {"text": "reply"},
    "runs_job": {"text": "failure"},
    "operations_operation": {"text": "error"},
    "originals_original": {"text": "name source meta"},
    "originals_piece": {"bytea": "data"},
    "originals_scan": {"text": "reading"},
    "originals_page": {"text": "text"},
    "links_description": {"jsonb": "values"},
    "datasets_entry": {"jsonb": "spans rejected beyond"},
    "sheets_waitingtable": {"text": "name", "bytea": "data"},
    "training_lesson": {"varchar(120)": "words"},
    "training_encoding": {"bytea": "vectors"},
    "projects_project": {"jsonb": "corrections"},
}

# Giving a column the type that it has rewrites nothing, and drops the samples that were taken so far.
STATEMENTS = [
    f'ALTER TABLE {table} ALTER "{column}" SET STATISTICS 0, ALTER "{column}" TYPE {kind}'
    for table, kinds in QUOTING.items()
    for kind, columns in kinds.items()
    for column in columns.split()
]


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0003_beyond"),
        ("links", "0001_initial"),
        ("originals", "0001_initial"),
        ("review", "0007_accepted_unproven"),
        ("runs", "0003_passes_and_requests"),
        ("sheets", "0001_initial"),
        ("training", "0002_encodings"),
    ]

    operations = [migrations.RunSQL(tuple(STATEMENTS), migrations.RunSQL.noop)]
