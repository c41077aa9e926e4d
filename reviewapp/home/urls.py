from django.urls import path

from reviewapp.home import views

urlpatterns = [path("projects/<slug:slug>/", views.home, name="project")]
