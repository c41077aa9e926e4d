from django.urls import path

from reviewapp.exports import views

urlpatterns = [
    path("projects/<slug:slug>/exports/", views.exports, name="exports"),
    path("projects/<slug:slug>/exports/records/", views.export, {"name": "records"}, name="export-records"),
    path("projects/<slug:slug>/exports/eval/", views.export, {"name": "eval"}, name="export-eval"),
    path("projects/<slug:slug>/exports/predictions/", views.export_predictions, name="export-predictions"),
]
