from django.urls import include, path

from reviewapp.mistakes import views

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
]
urlpatterns = [path("projects/<slug:slug>/", include(pages))]
