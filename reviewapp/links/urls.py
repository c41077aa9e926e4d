from django.urls import include, path

from reviewapp.links import document_calls, views

pages = [
    path("links/", views.review_links, name="review-links"),
    path("settings/links/", views.definitions, name="link-settings"),
    path("documents/<int:document_id>/links/", document_calls.contents),
    path("documents/<int:document_id>/links/decision/", document_calls.decision),
]
urlpatterns = [path("projects/<slug:slug>/", include(pages))]
