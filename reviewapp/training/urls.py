from django.urls import include, path

from reviewapp.training import views

pages = [
    path("annotate/", views.annotate, name="annotate"),
    path("models/", views.models, name="models"),
    path("models/<int:version>/activate/", views.activate, name="activate-model"),
    path("models/<int:version>/export/", views.download, name="export-model"),
]
urlpatterns = [path("projects/<slug:slug>/", include(pages))]
