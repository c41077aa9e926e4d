"""Mark what the old default threshold accepted on the word of a tagger, a language model or an import."""

from django.db import migrations

MARK = """
UPDATE review_span s SET unproven = true
FROM review_prediction p, projects_project j, projects_policy y
WHERE s.status = 'auto_accepted' AND p.id = s.prediction_id AND j.id = s.project_id AND y.id = j.policy_id
    AND NOT y.set_by_hand AND y.max_error IS NULL
    AND coalesce(p.engines ->> 0, '') NOT IN ('rules', 'patterns', 'learned')
"""


class Migration(migrations.Migration):
    dependencies = [("projects", "0006_chosen_settings"), ("review", "0006_unproven")]

    operations = [migrations.RunSQL(MARK, migrations.RunSQL.noop)]
