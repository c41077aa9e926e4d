"""What a project must show, kept as plainly as can be. It knows nothing of how the product stores things."""

from dataclasses import dataclass, field
from itertools import count

VERIFIED, REJECTED = "verified", "rejected"


@dataclass(eq=False)
class Label:
    """One label through all its names. One that is added again after a removal is another."""

    name: str
    field: str = ""
    removed: bool = False


@dataclass(eq=False)
class Import:
    id: int
    kind: str  # predictions, truth or known
    places: set = field(default_factory=set)  # Each as a document, a start and an end.
    stands: bool = True


@dataclass(eq=False)
class Document:
    """One that is imported again after its removal is another."""

    name: str
    claims: list = field(default_factory=list)
    marks: set = field(default_factory=set)
    present: bool = True
    erased: bool = False

    @property
    def is_covered(self):
        return self.erased or bool(self.marks) or not any(claim.stands for claim in self.claims)


@dataclass(eq=False)
class Removal:
    id: int
    thing: object  # A Label, an Import or a Document.


class Model:
    def __init__(self, fields):
        self.labels = [Label(name, field) for name, field in fields.items()]
        self.documents, self.imports, self.removals = [], [], []
        # People's last words, each with the time at which it was said. A span is (document, label, start,
        # end),
        # a link is (source, target), and an attribute is (span,).
        self.words = {}
        self.undos = {}  # By decision, the words as they were before it.
        self.said_at = {}  # By decision.
        self.contested = (
            set()
        )  # The cells, as (document, label), that an admin's act may have given two values.
        self._clock = count()

    def label(self, name):
        return next((label for label in self.labels if label.name == name and not label.removed), None)

    def document(self, name):
        return next((own for own in self.documents if own.name == name and own.present), None)

    def brought(self, upload, name):
        if not self.document(name):
            self.documents.append(Document(name))
        self.document(name).claims.append(upload)
        return self.document(name)

    def follow_marks(self, touched):
        """Gives whether any could not come back, because another has its id."""
        for document in touched:
            document.present &= not document.is_covered
        left = False
        for document in reversed([own for own in touched if not own.present and not own.is_covered]):
            document.present = not self.document(document.name)
            left |= not document.present
        return left

    def say(self, decision, changes):
        """`changes` gives each thing its new word, or None if nothing is known of it any longer."""
        for key, word in list(changes.items()):
            if len(key) == 4 and key[1].field == "one" and word:
                rivals = (
                    own for own, (said, _) in self.words.items() if own[:2] == key[:2] and said == VERIFIED
                )
                changes = dict.fromkeys(rivals) | changes
        self.undos[decision] = {key: self.words.get(key) for key in changes}
        self._write({key: word and (word, next(self._clock)) for key, word in changes.items()})
        self.said_at[decision] = next(self._clock)

    def undo(self, decision):
        """What was said of a span goes with the decision that made it, unless it was said later."""
        before = self.undos.pop(decision)
        gone = {key for key, word in before.items() if word is None}
        later = {
            key for key, (_, time) in self.words.items() if len(key) < 4 and time > self.said_at[decision]
        }
        before = {key: word for key, word in before.items() if key not in later}
        self._write({key: None for key in self.words if len(key) < 4 and gone.intersection(key)} | before)

    def _write(self, words):
        self.words = {key: word for key, word in (self.words | words).items() if word}

    def unite(self, label, into, *, merged):
        """In a merge, a rejection under the old label may have been of that label. After a restore, the later
        word about a place stands. Links and attributes of a span with a twin are the twin's business."""
        if into.field == "one":
            self.contested |= {(document, into) for document in self.documents}
        twins = {key[:1] + key[2:] for key in self.words if len(key) == 4 and key[1] in (label, into)}
        words = {}
        for key, (word, time) in sorted(self.words.items(), key=lambda pair: pair[1][1]):
            if len(key) < 4:
                if not any(end[1] in (label, into) and end[:1] + end[2:] in twins for end in key):
                    words[tuple(self._under(end, label, into) for end in key)] = word, time
            elif merged and word == REJECTED and key[1] in (label, into):
                continue
            else:
                words[self._under(key, label, into)] = word, time
        self.words, self.undos = words, {}
        self.labels.remove(label)

    @staticmethod
    def _under(span, label, into):
        return (span[0], into, *span[2:]) if span[1] is label else span

    def shown(self):
        """The words about things that no removal covers."""
        for key, (word, _) in self.words.items():
            spans = [key] if len(key) == 4 else key
            if all(document.present and not label.removed for document, label, *_ in spans):
                yield key, word

    def is_said_by(self, kinds, document, start, end):
        return any(
            own.stands and own.kind in kinds and (document, start, end) in own.places for own in self.imports
        )
