"""A right record, and six ways in which a second prompt gets it wrong."""

from copy import deepcopy

from tests.records import leases
from tests.records.leases import CORA, TEXT

SCHEMA = deepcopy(leases.SCHEMA)
SCHEMA["properties"]["grade"] = {"type": "string", "enum": ["Class A", "class-a", "other"]}
RECORD = leases.changed(grade="Class A")
ACME, BOLT = RECORD["parties"]
# What the second prompt gives instead, and each case that is then worse: path, expected, before, after.
REGRESSIONS = {
    "wrong-value": ({"law": "Texas"}, [("/law", "Ohio", "Ohio", "Texas")]),
    "flipped": ({"capped": True}, [("/capped", False, False, True)]),
    "wrong-class": ({"grade": "other"}, [("/grade", "Class A", "Class A", "other")]),
    "invented": (
        {"parties": [BOLT, ACME, CORA]},
        [("/parties/2/name", None, None, "Cora Inc"), ("/parties/2/role", None, None, "tenant")],
    ),
    "nested-choice": (
        {"parties": [BOLT | {"role": "tenant"}, ACME]},
        [("/parties/1/role", "landlord", "landlord", "tenant")],
    ),
    "missed": ({"rent": RECORD["rent"] | {"tax": None}}, [("/rent/tax", 20.2, 20.2, None)]),
}
WORSE = [
    dict(zip(("id", "path", "expected", "before", "after"), (id, *case), strict=True))
    for id, (_, cases) in REGRESSIONS.items()
    for case in cases
]


def lines(*broken):
    """A document for each regression, of which those named have it. The quote for the law is always right."""
    return [
        {
            "id": id,
            "text": f"{TEXT} {id}",
            "record": RECORD | (change if id in broken else {}),
            "evidence": {"/law": {"quote": "Ohio"}},
        }
        for id, (change, _) in REGRESSIONS.items()
    ]
