import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("exports", "0001_datasets"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="dataset",
            name="frozen",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="dataset",
            name="only_withdraw",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="entry",
            name="frozen",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="entry",
            name="no_late_entry",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="entry",
            name="no_removal",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="dataset",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'A frozen dataset cannot be changed';",
                    hash="2dbba0d06e9e0eb9dc08a7864ba6ab86d0574aeb",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_frozen_77d5c",
                    table="datasets_dataset",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="dataset",
            trigger=pgtrigger.compiler.Trigger(
                name="only_withdraw",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="IF OLD.content_hash = '' OR (NEW.content_hash, NEW.salt) <> (OLD.content_hash, OLD.salt) AND (NEW.content_hash <> '' OR NEW.salt <> '' OR NEW.withdrawn_at IS NULL) OR to_jsonb(OLD) - '{withdrawn_at,content_hash,salt}'::text[] <> to_jsonb(NEW) - '{withdrawn_at,content_hash,salt}'::text[] THEN RAISE EXCEPTION 'A frozen dataset cannot be changed'; END IF; RETURN NEW;",
                    hash="c13595fcb3df944a5074ba1cec6d5fe6cb556c93",
                    operation="UPDATE",
                    pgid="pgtrigger_only_withdraw_56d73",
                    table="datasets_dataset",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="entry",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'A frozen dataset cannot be changed';",
                    hash="ef25ed5a045e6e80beb16b3dde5f5668d9280a5a",
                    level="STATEMENT",
                    operation="UPDATE OR TRUNCATE",
                    pgid="pgtrigger_frozen_84381",
                    table="datasets_entry",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="entry",
            trigger=pgtrigger.compiler.Trigger(
                name="no_late_entry",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="IF EXISTS (SELECT FROM datasets_dataset WHERE id IN (SELECT dataset_id FROM touched) AND TRUE) THEN RAISE EXCEPTION 'A frozen dataset cannot be changed'; END IF; RETURN NULL;",
                    hash="1a36e86d587e2a8be3f83dcb87d194bd1a7988ef",
                    level="STATEMENT",
                    operation="INSERT",
                    pgid="pgtrigger_no_late_entry_1e9cd",
                    referencing="REFERENCING NEW TABLE AS touched ",
                    table="datasets_entry",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="entry",
            trigger=pgtrigger.compiler.Trigger(
                name="no_removal",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="IF EXISTS (SELECT FROM datasets_dataset WHERE id IN (SELECT dataset_id FROM touched) AND content_hash <> '') THEN RAISE EXCEPTION 'A frozen dataset cannot be changed'; END IF; RETURN NULL;",
                    hash="135b0e5f3f9a2e1b4452c3cdf73d66e050545951",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_no_removal_8549b",
                    referencing="REFERENCING OLD TABLE AS touched ",
                    table="datasets_entry",
                    when="AFTER",
                ),
            ),
        ),
    ]
