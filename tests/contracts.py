"""Made-up agreements with known values, and sentences with doses, for tests of fields and links."""

import random
from datetime import date, timedelta

FIRMS = [
    f"{a}{b} Ltd" for a in ("Nor", "Bel", "Kes", "Tav", "Orm", "Lun") for b in ("wick", "dale", "ton", "mere")
]
DRUGS = ["aspirin", "warfarin", "metformin", "ramipril", "codeine", "digoxin"]


def agreement(number):
    """A text, and its row of known values. The effective date is neither the first nor the last."""
    draw = random.Random(number)
    one, other, bank = draw.sample(FIRMS, 3)
    days = [date(2020, 1, 1) + timedelta(draw.randrange(2000)) for _ in range(3)]
    written = [f"{day.day} {day:%B} {day.year}" for day in days]
    sentences = [
        f"An earlier draft is of {written[0]}.",
        f"It commences on {written[1]}.",
        f"Fees go to {bank}.",
    ]
    draw.shuffle(sentences)
    text = f"This agreement binds {one} and {other}. {' '.join(sentences)} Printed {written[2]}."
    return text, {"id": f"c{number}.txt", "start": days[1].isoformat(), "party": f"{one} | {other}"}


def table(rows):
    return "\n".join([",".join(rows[0]), *(",".join(row.values()) for row in rows)]) + "\n"


def prescription(number):
    """Span JSON Lines in which a dose belongs to the drug after it, though the one before is nearer."""
    draw, text, spans, links = random.Random(number), "", [], []

    def write(words, label=None, **more):
        nonlocal text
        if label:
            spans.append(
                {"id": f"s{len(spans)}", "start": len(text), "end": len(text + words), "label": label} | more
            )
        text += words

    for drug in draw.sample(DRUGS, 2):
        stopped = draw.random() < 0.5
        write(f"{draw.randrange(1, 90)} mg", "Dose")
        write(" daily was stopped for " if stopped else " daily was given of ")
        write(drug, "Drug", attributes={"stopped": stopped})
        write(", ")
        links.append({"from": spans[-1]["id"], "to": spans[-2]["id"], "label": "dose"})
    return {"id": f"p{number}", "text": text + "as agreed.", "spans": spans, "relations": links}
