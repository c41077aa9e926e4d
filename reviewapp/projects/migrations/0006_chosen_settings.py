"""Tell the thresholds and currencies that people chose from the defaults of earlier releases."""

from django.db import migrations

# A threshold was chosen if any version up to this one differed from the default.
THRESHOLDS = """
UPDATE projects_policy p SET set_by_hand = true WHERE max_error IS NULL AND EXISTS (
    SELECT FROM projects_policy e WHERE e.project_id = p.project_id AND e.version <= p.version
    AND (e.threshold <> 0.9 OR e.scorer IS NOT NULL OR e.max_error IS NOT NULL)
)
"""
# USD was chosen if someone changed the currency to it. A certificate holds a digest of the setting, which follows.
CURRENCIES = """
WITH unchosen AS (
    UPDATE projects_project p SET currency = NULL WHERE currency = 'USD' AND NOT EXISTS (
        SELECT FROM audit_event WHERE project_id = p.id AND action = 'settings.changed'
        AND payload::jsonb -> 'data' ? 'currency'
    ) RETURNING policy_id
)
UPDATE projects_policy SET certificate = jsonb_set(
    certificate, '{settings,the currency}', to_jsonb(left(encode(sha256('null'), 'hex'), 16))
) WHERE id IN (SELECT policy_id FROM unchosen) AND certificate ? 'settings'
"""


class Migration(migrations.Migration):
    dependencies = [("audit", "0001_initial"), ("projects", "0005_earned_trust")]

    operations = [
        migrations.RunSQL(
            [
                "SET CONSTRAINTS ALL IMMEDIATE",
                "ALTER TABLE projects_policy DISABLE TRIGGER USER",
                THRESHOLDS,
                CURRENCIES,
                "ALTER TABLE projects_policy ENABLE TRIGGER USER",
                "SET CONSTRAINTS ALL DEFERRED",
            ],
            migrations.RunSQL.noop,
        )
    ]
