import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0001_initial"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="dataset",
            name="only_withdraw",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="entry",
            name="no_removal",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="dataset",
            trigger=pgtrigger.compiler.Trigger(
                name="only_withdraw",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="IF OLD.content_hash = '' OR (NEW.content_hash, NEW.salt) <> (OLD.content_hash, OLD.salt) AND (NEW.content_hash <> '' OR NEW.salt <> '' OR NEW.withdrawn_at IS NULL) OR to_jsonb(OLD) - '{withdrawn_at,content_hash,salt}'::text[] <> to_jsonb(NEW) - '{withdrawn_at,content_hash,salt}'::text[] THEN RAISE EXCEPTION 'A frozen dataset cannot be changed'; END IF; RETURN NEW;",
                    hash="adb7465c4a63cfa488a11c1c5c0081f5897dfe27",
                    operation="UPDATE",
                    pgid="pgtrigger_only_withdraw_ba182",
                    table="datasets_dataset",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="entry",
            trigger=pgtrigger.compiler.Trigger(
                name="no_removal",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="IF EXISTS (SELECT FROM datasets_dataset WHERE id IN (SELECT dataset_id FROM touched) AND content_hash <> '') THEN RAISE EXCEPTION 'A frozen dataset cannot be changed'; END IF; RETURN NULL;",
                    hash="11ce1cf0916463d1dbf79839b5b7b787652cd8f4",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_no_removal_fb8b2",
                    referencing="REFERENCING OLD TABLE AS touched ",
                    table="datasets_entry",
                    when="AFTER",
                ),
            ),
        ),
    ]
