import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0011_claims"),
        ("projects", "0008_link_kinds"),
        ("review", "0008_answer"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Span",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("review.answer",),
        ),
        migrations.AddField(
            model_name="answer",
            name="kind",
            field=models.CharField(
                choices=[("span", "Span"), ("cell", "Cell"), ("link", "Link")],
                db_default="span",
                default="span",
                max_length=4,
            ),
        ),
        migrations.AddField(
            model_name="answer",
            name="overridden",
            field=models.CharField(
                choices=[
                    ("auto_accepted", "Accepted automatically"),
                    ("needs_review", "Needs review"),
                    ("verified", "Verified"),
                    ("rejected", "Rejected"),
                    ("retired", "Retired"),
                ],
                db_default="",
                default="",
                max_length=15,
            ),
        ),
        migrations.AddField(
            model_name="answer",
            name="owner",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="review.answer",
            ),
        ),
        migrations.AddField(
            model_name="answer",
            name="removal_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="answer",
            name="single",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="answer",
            name="target",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="review.answer",
            ),
        ),
        migrations.AddField(
            model_name="answer",
            name="typed",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="paused",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name="answer",
            name="document",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="answers",
                to="documents.document",
            ),
        ),
        migrations.AlterField(
            model_name="answer",
            name="end",
            field=models.IntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="answer",
            name="start",
            field=models.IntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="prediction",
            name="end",
            field=models.IntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="prediction",
            name="start",
            field=models.IntegerField(null=True),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                condition=models.Q(("kind", "span"), _negated=True),
                fields=["document"],
                name="answer_structured",
            ),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                condition=models.Q(("owner__isnull", False)), fields=["owner"], name="answer_owner"
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["answer"], name="decision_span"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="answer",
            trigger=pgtrigger.compiler.Trigger(
                name="count_insert",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="INSERT INTO projects_tally (project_id, kind, state, label, change) SELECT project_id, (CASE WHEN changed.start IS NULL THEN changed.kind ELSE 'span' END), status, label, count(*) FROM changed GROUP BY 1, 2, 3, 4; RETURN NULL;",
                    hash="9e2cd345570ffdaf0b46ecb185289ac256086c06",
                    level="STATEMENT",
                    operation="INSERT",
                    pgid="pgtrigger_count_insert_4a303",
                    referencing="REFERENCING NEW TABLE AS changed ",
                    table="review_answer",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="answer",
            trigger=pgtrigger.compiler.Trigger(
                name="count_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="INSERT INTO projects_tally (project_id, kind, state, label, change) SELECT project_id, (CASE WHEN changed.start IS NULL THEN changed.kind ELSE 'span' END), status, label, -count(*) FROM changed GROUP BY 1, 2, 3, 4; RETURN NULL;",
                    hash="36e285499ea5f95aff0bfe7662f5e012f0d2e067",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_count_delete_f6bd4",
                    referencing="REFERENCING OLD TABLE AS changed ",
                    table="review_answer",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="answer",
            trigger=pgtrigger.compiler.Trigger(
                name="count_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (OLD.status <> NEW.status OR OLD.label <> NEW.label OR (CASE WHEN OLD.start IS NULL THEN OLD.kind ELSE 'span' END) <> (CASE WHEN NEW.start IS NULL THEN NEW.kind ELSE 'span' END))",
                    func="INSERT INTO projects_tally (project_id, kind, state, label, change) VALUES (OLD.project_id, (CASE WHEN OLD.start IS NULL THEN OLD.kind ELSE 'span' END), OLD.status, OLD.label, -1), (NEW.project_id, (CASE WHEN NEW.start IS NULL THEN NEW.kind ELSE 'span' END), NEW.status, NEW.label, 1); RETURN NULL;",
                    hash="915eb7fc963900141ac94e928659265ac3a03a5e",
                    operation="UPDATE",
                    pgid="pgtrigger_count_update_e8c06",
                    table="review_answer",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "open")), fields=("answer",), name="one_open_item"
            ),
        ),
    ]
