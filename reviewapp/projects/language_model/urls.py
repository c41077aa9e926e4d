from django.urls import path

from reviewapp.projects.language_model import views

urlpatterns = [
    path("language-model/", views.language_model, name="language-model"),
    path("language-model/trial/", views.trial, name="language-model-trial"),
]
