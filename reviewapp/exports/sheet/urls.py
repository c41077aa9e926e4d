from django.urls import path

from reviewapp.exports.sheet import views

_ALL = "projects/<slug:slug>/exports/batches/"

urlpatterns = [
    path(_ALL, views.all_batches, name="batches"),
    path(f"{_ALL}<int:number>/", views.batch, name="batch"),
    path(f"{_ALL}<int:number>/export/", views.export, name="export-batch"),
]
