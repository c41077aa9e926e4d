"""A field of one value has one answer that stands or waits. It is checked when a transaction ends, since a
decision replaces one with another in two steps. Django's own constraints are partial or deferred, not both."""

from django.db import migrations

ADD = """
ALTER TABLE review_answer ADD CONSTRAINT one_value
EXCLUDE USING btree (document_id WITH =, (coalesce(owner_id, 0)) WITH =, label WITH =)
WHERE (single AND status NOT IN ('rejected', 'retired')) DEFERRABLE INITIALLY DEFERRED
"""


class Migration(migrations.Migration):
    dependencies = [("review", "0009_cells")]

    operations = [migrations.RunSQL(ADD, "ALTER TABLE review_answer DROP CONSTRAINT one_value")]
