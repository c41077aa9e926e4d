from django.urls import path

from reviewapp.operations import views

urlpatterns = [
    path("operations/<int:operation_id>/", views.operation_page, name="operation"),
    path("projects/<slug:slug>/operations/", views.operation_list, name="operations"),
    path("projects/<slug:slug>/operations/running/", views.running, name="running"),
]
