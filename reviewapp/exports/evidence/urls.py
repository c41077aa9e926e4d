from django.urls import path

from reviewapp.exports.evidence import views

urlpatterns = [
    path("projects/<slug:slug>/audit/", views.trail, name="audit"),
    path("projects/<slug:slug>/audit/events/<int:sequence>/", views.event, name="audit-event"),
    path("projects/<slug:slug>/audit/export/", views.export_trail, name="audit-export"),
    path("projects/<slug:slug>/audit/access/", views.access_log, name="access-log"),
    path("projects/<slug:slug>/audit/access/export/", views.export_access_log, name="access-export"),
    path("projects/<slug:slug>/audit/proof/", views.proof, name="audit-proof"),
    path("projects/<slug:slug>/audit/proof/check/", views.check, name="audit-check"),
    path("projects/<slug:slug>/audit/package/", views.package, name="audit-package"),
    path("projects/<slug:slug>/audit/checkpoint/", views.checkpoint, name="audit-checkpoint"),
    path("projects/<slug:slug>/audit/spans/<int:span_id>/", views.span, name="span-evidence"),
]
