"""Comparing the stored links with what the trail last said of each."""

from django.db import connection

from reviewapp.projects.models import Project

_DIFFERENT = """
WITH replayed AS (
    SELECT DISTINCT ON (x.id) x.*, e.sequence
    FROM audit_event e, jsonb_to_recordset(e.payload::jsonb #> '{data,links}')
        AS x (id bigint, version int, "from" bigint, "to" bigint, label text, status text)
    WHERE e.project_id = %(project)s AND e.payload LIKE '%%"links":[%%' ORDER BY x.id, x.version DESC
)
SELECT coalesce(s.id, r.id), s.document_id, r.sequence
FROM (SELECT * FROM links_link WHERE project_id = %(project)s) s FULL JOIN replayed r USING (id)
WHERE (s.source_id, s.target_id, s.label, s.status) IS DISTINCT FROM (r."from", r."to", r.label, r.status)
ORDER BY 1
"""


def differing_links(project: Project) -> list[tuple[int, int | None, int | None]]:
    """Each with its document, and the last event that set it."""
    with connection.cursor() as cursor:
        cursor.execute(_DIFFERENT, {"project": project.id})
        return list(cursor.fetchall())
