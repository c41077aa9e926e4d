from django.urls import path

from reviewapp.exports.datasets import views

_ALL = "projects/<slug:slug>/exports/datasets/"
_ONE = f"{_ALL}<name>/<int:version>/"

urlpatterns = [
    path(_ALL, views.datasets, name="datasets"),
    path(_ONE, views.dataset, name="dataset"),
    path(f"{_ONE}export/", views.export, name="export-dataset"),
    path(f"{_ONE}card/", views.card, name="data-card"),
]
