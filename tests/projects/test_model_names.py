"""Only a site admin has the server read a folder or download a model."""

import pytest

P = "/api/v1/projects/deals"


@pytest.fixture
def owner(cast):
    return cast.member("owner", "admin")


def change(cast, user, engines):
    return cast.api(user).patch(P, {"engines": engines}, "application/json").status_code


@pytest.mark.parametrize(
    "engines",
    [{"ner": {"model": "some/model"}}, {"learned": {"model": "model.zip"}}, {"learned": {"encoder": "a/b"}}],
)
def test_a_projects_admin_names_no_model(cast, owner, engines):
    assert change(cast, owner, engines) == 403
    [(engine, options)] = engines.items()
    form = cast.browser(owner).get("/projects/deals/settings/engines/").context["forms"]
    sent = {field.html_name: field.value() for one in form for field in one if field.value() is not False}
    sent |= {f"{engine}-on": "on", "text": "Hello."} | {f"{engine}-{name}": x for name, x in options.items()}
    for page in ("engines/", "engines/trial/"):
        assert "Only a site admin" in cast.browser(owner).post(f"/projects/deals/settings/{page}", sent).text
    assert cast.api().get(P).json()["engines"] == ["rules"]


def test_they_may_use_the_built_in_ones_and_keep_what_a_site_admin_named(cast, owner):
    assert change(cast, owner, {"ner": {}, "learned": {"encoder": "multilingual"}}) == 200
    assert change(cast, cast.admin, {"ner": {"model": "some/model"}}) == 200
    assert change(cast, owner, {"ner": {"model": "some/model", "near_miss": 0.2}}) == 200
