from django.urls import path

from reviewapp.runs import views

urlpatterns = [
    path("projects/<slug:slug>/settings/engines/", views.engines, name="engines"),
    path("projects/<slug:slug>/settings/engines/trial/", views.trial, name="trial"),
    path("projects/<slug:slug>/settings/engines/rerun/", views.rerun, name="rerun"),
]
