from django.urls import include, path

from reviewapp.removal import erasure_pages, views

pages = [
    path("settings/labels/<int:label_id>/rename/", views.change_label, name="rename-label"),
    path(
        "settings/labels/<int:label_id>/remove/", views.change_label, {"removing": True}, name="remove-label"
    ),
    path("imports/<int:import_id>/take-back/", views.take_back, name="take-back"),
    path("documents/remove/", views.remove_documents, name="remove-documents"),
    path("settings/removed/", views.removal_list, name="removals"),
    path("settings/removed/<int:removal_id>/restore/", views.restore, name="restore"),
    path("settings/removed/<int:removal_id>/erase/", views.erase_removed, name="erase-removed"),
    path("settings/archive/", views.archive, name="archive"),
    path("settings/archive/erase/", views.erase_project, name="erase-project"),
    path("documents/<int:document_id>/erase/", erasure_pages.erase_document, name="erase"),
    path("documents/<int:document_id>/hold/", erasure_pages.hold_document, name="hold"),
    path("audit/holds/", erasure_pages.holds, name="holds"),
    path("audit/holds/project/", erasure_pages.hold_project, name="hold-project"),
]
urlpatterns = [path("projects/<slug:slug>/", include(pages))]
