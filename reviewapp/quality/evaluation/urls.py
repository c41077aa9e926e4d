from django.urls import include, path

from reviewapp.quality.evaluation import views

pages = [
    path("", views.evaluation, name="evaluation"),
    path("examples/", views.examples, name="evaluation-examples"),
]
urlpatterns = [path("projects/<slug:slug>/quality/evaluation/", include(pages))]
