from django.urls import path

from reviewapp.quality.inspections import views

urlpatterns = [
    path("projects/<slug:slug>/quality/inspections/", views.inspections, name="inspections"),
    path(
        "projects/<slug:slug>/quality/inspections/<int:inspection_id>/", views.inspection, name="inspection"
    ),
]
