from django.urls import path

from reviewapp.imports import views

urlpatterns = [
    path("projects/<slug:slug>/imports/", views.imports, name="imports"),
    path("projects/<slug:slug>/imports/<int:import_id>/", views.import_problems, name="import-problems"),
    path("projects/<slug:slug>/imports/preview/", views.preview, name="import-preview"),
    path("projects/<slug:slug>/imports/retry/", views.retry, name="retry"),
]
