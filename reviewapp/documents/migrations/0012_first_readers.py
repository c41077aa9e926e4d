"""Release 0.1 recorded no reader. The names of its documents' files tell which first revision read them."""

from django.db import migrations

NAME_READERS = r"""
UPDATE documents_document AS document SET reader = coalesce(
    (
        SELECT format || '/1'
        FROM (VALUES
            ('html', 'html|htm|xhtml'), ('docx', 'docx'), ('pdf', 'pdf'), ('email', 'eml|mbox'),
            ('csv', 'csv'), ('tsv', 'tsv|tab'), ('xlsx', 'xlsx')
        ) AS formats (format, endings),
        LATERAL (SELECT document.name ~* ('\.(' || endings || ')($|[#:])') AS is_named) AS own
        WHERE is_named OR EXISTS (
            SELECT FROM documents_import AS upload
            WHERE upload.id = document.upload_id AND upload.name ~* ('\.(' || endings || ')$')
        )
        ORDER BY is_named DESC LIMIT 1
    ),
    CASE WHEN document.pages::text NOT IN ('[]', '{}') THEN 'pdf/1' ELSE '' END
)
WHERE reader = '' AND state <> 'erased'
"""


class Migration(migrations.Migration):
    dependencies = [("documents", "0011_claims")]

    operations = [migrations.RunSQL([NAME_READERS], migrations.RunSQL.noop)]
