from django.urls import include, path

from reviewapp.sheets import views

pages = [
    path("sheet/", views.sheet, name="sheet"),
    path("sheet/export/", views.export, name="export-sheet"),
    path("documents/<int:document_id>/fields/", views.document_fields),
    path("sheet/known/", views.known_values, name="known-values"),
]
urlpatterns = [path("projects/<slug:slug>/", include(pages))]
