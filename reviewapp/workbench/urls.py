from django.urls import include, path

from reviewapp.workbench import (
    assignment_page,
    bulk_pages,
    currency_page,
    document_page,
    known_page,
    link_calls,
    list_pages,
    record_panel,
    review_page,
    sheet_page,
)
from reviewapp.workbench.records import views as record_views

pages = [
    path("review/", review_page.review, name="review"),
    path("review/more/", review_page.more),
    path("review/decision/", review_page.decision),
    path("review/read/", review_page.read),
    path("review/check/", record_views.check),
    path("review/find/", record_views.find),
    path("review/words/", review_page.words),
    path("review/context/", review_page.context),
    path("review/release/", review_page.release),
    path("review/bring-back/", review_page.bring_back),
    path("review/session/", review_page.session),
    path("documents/", list_pages.documents, name="documents"),
    path("documents/assign/", assignment_page.assign, name="assign"),
    path("documents/spans/", list_pages.spans, name="spans"),
    path("documents/<int:document_id>/", document_page.document_page, name="document"),
    path("documents/<int:document_id>/window/", document_page.window_contents),
    path("documents/<int:document_id>/decision/", document_page.decision),
    path("documents/<int:document_id>/links/decision/", link_calls.decision),
    path("settings/currencies/", currency_page.mend, name="mend-currencies"),
    path("queue/", list_pages.queue, name="queue"),
    path("queue/team/", list_pages.team, name="team"),
    path("queue/accept/", bulk_pages.accept, name="bulk-accept"),
    path("queue/apply/<int:decision_id>/", bulk_pages.apply, name="bulk-apply"),
    path("queue/bulk/<int:decision_id>/", bulk_pages.batch, name="bulk-decision"),
    path("sheet/", sheet_page.sheet, name="sheet"),
    path("sheet/export/", sheet_page.export, name="export-sheet"),
    path("sheet/known/", known_page.upload, name="known-values"),
    path("sheet/known/<int:table_id>/", known_page.preview, name="known-table"),
    path("documents/<int:document_id>/fields/", record_panel.document_fields),
]
urlpatterns = [path("projects/<slug:slug>/", include(pages))]
