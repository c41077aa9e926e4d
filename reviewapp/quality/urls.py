from django.urls import include, path

from reviewapp.quality import prometheus, views

pages = [
    path("", views.overview, name="quality"),
    path("statement/", views.statement, name="statement"),
    path("limit/", views.set_limit, name="limit"),
    path("draw/", views.draw_documents, name="draw-documents"),
    path("checks/", views.draw_checks, name="draw-checks"),
    path("policy/", views.policy, name="policy"),
    path("policy/by-hand/", views.set_by_hand, name="policy-by-hand"),
    path("policy/apply/", views.reroute, name="reroute"),
]
urlpatterns = [
    path("projects/<slug:slug>/quality/", include(pages)),
    path("metrics", prometheus.metrics, name="metrics"),
]
