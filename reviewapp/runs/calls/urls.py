from django.urls import include, path

from reviewapp.runs.calls import views

pages = [
    path("", views.calls, name="calls"),
    path("export/", views.export_calls, name="export-calls"),
    path("<int:id>/", views.call, name="call"),
]
urlpatterns = [path("projects/<slug:slug>/quality/calls/", include(pages))]
