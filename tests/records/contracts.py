"""Made-up contracts, in which one sentence among many decides each field."""

import random

SCHEMA = {
    "type": "object",
    "properties": {
        "capped": {"type": "boolean"},
        "kind": {"enum": ["lease", "loan", "sale", None]},
        "covers": {"type": "array", "items": {"enum": ["fire", "theft"]}},
    },
    "required": ["capped"],
}
READ = {
    "law": {"type": "string"},
    "signed": {"type": "string", "format": "date"},
    "rent": {"type": "object", "properties": {"net": {"type": "number"}}},
    "parties": {"type": "array", "items": {"type": "object", "properties": {"name": {"type": "string"}}}},
}
WHOLE = SCHEMA | {"properties": SCHEMA["properties"] | READ}
CAP = "Liability shall never exceed the fees paid."
KINDS = {
    "lease": "The tenant may occupy the premises.",
    "loan": "The borrower repays with interest.",
    "sale": "Title passes upon delivery.",
    None: "",
}
COVERS = {"fire": "Damage by flames is insured.", "theft": "Stolen goods are replaced."}
STATES = ("Ohio", "Texas", "Utah", "Maine", "Iowa", "Idaho")
_FILLER = (
    "the party shall may never notice fees paid goods by is with upon written agent term any other such "
    "consent right duty period schedule office records costs"
)


def contract(number, *, filler=20, whole=False):
    """A line of span JSON Lines with its true record."""
    chance = random.Random(number)
    record = {
        "capped": chance.random() < 0.5,
        "kind": chance.choice(list(KINDS)),
        "covers": [entry for entry in COVERS if chance.random() < 0.5],
    }
    sentences = [" ".join(chance.choices(_FILLER.split(), k=8)).capitalize() + "." for _ in range(filler)]
    sentences += [CAP * record["capped"], KINDS[record["kind"]], *map(COVERS.get, record["covers"])]
    line = {"id": f"c{number}", "record": record}
    if whole:
        law, other = chance.sample(STATES, 2)
        day, net = chance.randint(1, 28), chance.randint(100, 900)
        sentences += [
            f"It is governed by the laws of {law}.",
            f"Acme Ltd has an office in {other}.",
            f"Signed on {day} May 2027.",
            f"It ends on {day} June 2029.",
            f"The net rent is {net}.50 and the deposit {net + 70}.25 in all.",
        ]
        record |= {"law": law, "signed": f"2027-05-{day:02}", "rent": {"net": net + 0.5}}
        record["parties"] = [{"name": "Acme Ltd"}]
        line["evidence"] = {"/law": {"quote": f"laws of {law}"}, "/parties/0/name": {"quote": "Acme Ltd"}}
    chance.shuffle(sentences)
    return line | {"text": " ".join(filter(None, sentences))}


def unanswered(line):
    return {"id": line["id"], "text": line["text"]}


def answers(record):
    """A record without its table, and with its set in order."""
    return {
        key: sorted(own or ()) if key == "covers" else own for key, own in record.items() if key != "parties"
    }
