from django.urls import include, path

from reviewapp.api.routes import api
from reviewapp.discovery import modules_named
from reviewapp.health import healthz

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/v1/", api.urls),
    *(path("", include(module)) for module in modules_named("urls")),
]
handler404 = "reviewapp.errors.refuse"
handler500 = "reviewapp.errors.crash"
