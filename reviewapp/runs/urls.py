from django.urls import path

from reviewapp.runs import views
from reviewapp.runs.own_firm import pages as own_firm

urlpatterns = [
    path("projects/<slug:slug>/settings/own-firm/", own_firm.save, name="own-firm"),
    path("projects/<slug:slug>/settings/engines/", views.engines, name="engines"),
    path("projects/<slug:slug>/settings/engines/trial/", views.trial, name="trial"),
    path("projects/<slug:slug>/settings/engines/rerun/", views.rerun, name="rerun"),
]
