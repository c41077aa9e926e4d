"""Importing records against importing as many spans, in one run: `python -m benchmarks.records`.

Each record has 20 values and no evidence, so every value has to be found in its text. The spans
come with their offsets, on the same texts. All of both wait for review.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.site import as_lines, await_import, start_import
from extraction.records.schema import Schema
from tests.servers import Stack

Json = dict[str, Any]
_FIRMS = ("Acme Ltd", "Bolt plc", "Cora Inc", "Delta GmbH", "Echo BV")
_ITEMS = ("hosting", "freight", "licences", "repairs", "training", "storage", "insurance", "consulting")


def invoice(number: int, dice: random.Random) -> tuple[Json, Json]:
    """As a line with a record, and as one with spans."""
    seller, buyer = dice.sample(_FIRMS, 2)
    lines: list[Json] = [
        {"item": item, "quantity": dice.randrange(2, 99), "amount": dice.randrange(10_000, 999_999) / 100}
        for item in dice.sample(_ITEMS, 4)
    ]
    net, day = round(sum(line["amount"] for line in lines), 2), dice.randrange(1, 29)
    record = {"seller": seller, "buyer": buyer, "number": f"RE-{number}", "date": f"2027-05-{day:02}"}
    amounts = {"net": net, "tax": round(net / 5, 2), "total": round(net + round(net / 5, 2), 2)}
    said = [
        ("Invoice from", seller, "NAME"),
        ("to", buyer, "NAME"),
        ("with the number", f"RE-{number}", "NAME"),
    ]
    said += [("issued on", f"{day} May 2027", "DATE"), ("is marked as", "paid", "NAME")]
    for line in lines:
        said += [
            ("\nFor", line["item"], "NAME"),
            ("in the last quarter, units:", str(line["quantity"]), "NAME"),
        ]
        said += [("at a price of", f"${line['amount']:,.2f}", "MONEY")]
    said += [(f"\nThe {name} comes to", f"${amount:,.2f}", "MONEY") for name, amount in amounts.items()]
    text, spans = "", []
    for before, words, label in said:
        text += f" {before} "
        spans.append(
            {"start": len(text), "end": len(text) + len(str(words)), "label": label, "confidence": 0.5}
        )
        text += str(words)
    document = {"id": f"invoice-{number}", "text": text}
    whole = record | amounts | {"paid": True, "lines": lines}
    return document | {"record": whole}, document | {"spans": spans}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    count, dice = parser.parse_args().records, random.Random(0)
    records, spans = zip(*(invoice(number, dice) for number in range(count)), strict=True)
    schema = Schema.from_example(records[0]["record"]).as_json()
    work: dict[str, tuple[Json, tuple[Json, ...]]] = {
        f"{count:,} records of 20 values": ({"schema": schema}, records),
        "The same, with two checks": (
            {"schema": schema | {"x-checks": ["net + tax == total", "sum(lines.amount) == net"]}},
            records,
        ),
        f"{20 * count:,} spans": ({"labels": ["NAME", "DATE", "MONEY"]}, spans),
    }
    print("| Import | Seconds |\n| --- | ---: |")
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "data") as stack:
        for number, (name, (settings, lines)) in enumerate(work.items()):
            slug, data = f"p{number}", as_lines(list(lines))
            stack.api.post("/projects", json={"slug": slug, "threshold": 0.9} | settings).raise_for_status()
            began = time.monotonic()
            done = await_import(stack.api, start_import(stack.api, slug, data))
            assert (done["state"], done["imported"]) == ("done", count), done
            print(f"| {name} | {time.monotonic() - began:.1f} |", flush=True)


if __name__ == "__main__":
    main()
