"""Piles whose truth is known: an answer is wrong if its document's text begins with "bad"."""

import json
from itertools import count

from reviewapp import cli
from reviewapp.review.models import Span
from tests.cast import marked

P = "/api/v1/projects/deals"
_numbers = count()


def lines(documents, each=1, confidence=0.99, label="MONEY", bad=0.0):
    """`bad` is the share of the documents that are, evenly spread."""
    quotes = [f"${n}0" for n in range(100, 100 + each)]
    names = ("bad" if int((n + 1) * bad + 1e-9) > int(n * bad + 1e-9) else "good" for n in range(documents))
    texts = (f"{name} {next(_numbers)}: {', '.join(quotes)}." for name in names)
    return [
        marked(text, *quotes, confidence=confidence, label=label, id=text.split(":")[0]) for text in texts
    ]


def pile(cast, *arguments, model=None, **named):
    return cast.upload(*lines(*arguments, **named), model=model)


def check(cast, most=10_000, until=lambda: False):
    """Answer truthfully what is drawn at random, and give the decisions."""
    made = []
    while len(made) < most and not until() and (shown := cast.next()) and shown.item.sampled:
        made.append(cast.decide("reject" if shown.text.startswith("bad") else "accept", item=shown.item))
    return made


def send(cast, method, path, body=None, user=None):
    path = path if path.startswith("/api/") else P + path
    return cast.api(user).generic(method, path, json.dumps(body) if body else "", "application/json")


def get(cast, path=""):
    return send(cast, "GET", path).json()


def stated(cast):
    """The statement, which must be true."""
    said = get(cast, "/quality")["unreviewed"]
    wrong = Span.objects.filter(status="auto_accepted", document__text__startswith="bad").count()
    assert said["at_most_wrong"] is None or said["at_most_wrong"] >= wrong
    return said


def holds(cast, limit=0.05):
    said = stated(cast)
    return said["at_most_wrong"] is not None and said["at_most_wrong"] <= limit * said["count"]


def page(cast, path="quality/"):
    return " ".join(cast.browser().get(f"/projects/deals/{path}").text.split())


def verified(cast, tmp_path, capsys):
    """The status and the lines of `verify-audit --inspections`."""
    (tmp_path / "trail.jsonl").write_bytes(cast.api().get(f"{P}/exports/audit").getvalue())
    status = cli.main(["verify-audit", str(tmp_path / "trail.jsonl"), "--inspections"])
    return status, capsys.readouterr().out.splitlines()[1:]


def marks_in_export(cast):
    exported = cast.api().get(f"{P}/exports/records").getvalue().splitlines()
    return [span.get("inspection") for line in exported for span in json.loads(line)["spans"]]
