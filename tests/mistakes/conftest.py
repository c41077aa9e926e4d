import json

import pytest

from reviewapp.exports.evidence.replay import replay

API = "/api/v1/projects/deals"


class Admin:
    """The admin's program. Each change is carried out at once, and must leave a trail that replays."""

    def __init__(self, cast):
        self.cast, self.api = cast, cast.api()

    def ask(self, method, path, body=None):
        path = path if path.startswith("/api/") else API + path
        return self.api.generic(method, path, json.dumps(body) if body else "", "application/json")

    def do(self, method, path, body=None):
        done = self.cast.outcome(self.ask(method, path, body))
        assert (done["state"], done["error"]) == ("done", None)
        self.cast.project.refresh_from_db()
        found = replay(self.cast.project)
        assert (found.broken, found.differences) == (None, ())
        return done["result"]

    def take_back(self, upload):
        return self.do("DELETE", f"/api/v1/imports/{upload.id}")

    def restore(self, result):
        return self.do("POST", f"/removals/{result['removal']}/restore")

    def export(self, path):
        return self.api.get(API + path).getvalue()

    def sees(self):
        """All that a program can see of the project's contents."""
        project = self.api.get(API).json()
        counts = project["counts"] | {"decisions": None}
        exports = [self.export(f"/exports/{name}") for name in ("records", "eval", "predictions")]
        return sorted(project["labels"]), counts, self.cast.spans(), exports


@pytest.fixture
def admin(cast):
    return Admin(cast)
