"""Answers, and what people decided on them, as sentences with their values."""

from typing import Any

from django.urls import reverse

from extraction.labels import TABLE
from reviewapp.documents.models import Document
from reviewapp.exports.evidence.sentences import Piece, Sentence, field_in_words, shortened
from reviewapp.exports.evidence.unsealing import ERASED, REPLACED, Excerpted, State, Unsealed
from reviewapp.projects.models import Project
from reviewapp.review.definitions import Definitions
from reviewapp.review.models import Answer

_OF_A_DOCUMENT = {
    "approve": "{who} approved the whole record of {document}",
    "complete": "{who} read all of {document}",
    "dismiss": "{who} set {document} aside without reading it",
    "skip": "{who} skipped reading {document}",
    "refer": "{who} referred {document} to an admin",
    "comment": "{who} commented on {document}",
    "undo": "{who} undid {whose} decision on {document}",
    # As release 0.2.0 wrote them.
    "link": "{who} decided on a link in {document}",
    "describe": "{who} set an attribute in {document}",
}
_WITHOUT_A_VERDICT = {
    "skip": "{who} skipped {thing}",
    "refer": "{who} referred {thing} to an admin",
    "comment": "{who} commented on {thing}",
    "undo": "{who} undid {whose} decision on {thing}",
}
# What an answer is called, and what is said of each change to it.
_CELL = {
    "thing": "the {field} of {document}",
    "standing": "{field} of {document}: {after}",
    "added": "{who} entered {after} as {thing}",
    "confirmed": "{who} confirmed {after} as {thing}",
    "rejected": "{who} rejected {before} as {thing}",
    "changed": "{who} changed {thing} from {before} to {after}",
    "moved": "{who} kept {after} as {thing}, and changed the words that it rests on",
    "relabelled": "{who} moved {after} from the {former} to {thing}",
    "split": "{who} split {before} in {thing}",
    "merge": "{who} merged {before} with another value in {thing}",
    "restored": "{who} undid {whose} decision on {thing}, which is {after} again",
    "withdrawn": "{who} undid {whose} decision on {thing}, which took {before} out",
}
_BLANK = dict.fromkeys(("added", "confirmed"), "{who} confirmed that {document} has no {other}{field}")
_ATTRIBUTE = _CELL | {
    "thing": "the attribute {field} of {owner} in {document}",
    "standing": "{field} of {owner} in {document}: {after}",
}
_SPAN = {
    "thing": "{before} ({field}) in {document}",
    "standing": "{field} in {document}: {after}",
    "added": "{who} marked {after} as {field} in {document}",
    "confirmed": "{who} confirmed {after} as {field} in {document}",
    "rejected": "{who} rejected {before} as {field} in {document}",
    **dict.fromkeys(("changed", "moved"), "{who} changed the {field} in {document} from {before} to {after}"),
    "relabelled": "{who} changed {after} in {document} from {former} to {field}",
    "split": "{who} split {thing}",
    "merge": "{who} merged {thing} with another",
    "restored": "{who} undid {whose} decision on the {field} in {document}, which is {after} again",
    "withdrawn": "{who} undid {whose} decision, which took out {thing}",
}
_LINK = {
    "thing": "the link {field} from {owner} to {target} in {document}",
    "standing": "{field} in {document}: {owner} to {target}",
    "added": "{who} added {thing}",
    "confirmed": "{who} confirmed {thing}",
    "rejected": "{who} rejected {thing}",
    **dict.fromkeys(("restored", "withdrawn"), _WITHOUT_A_VERDICT["undo"]),
}


class AnswerWording:
    def __init__(self, project: Project, definitions: Definitions, unsealed: Unsealed) -> None:
        self._project, self._definitions, self._unsealed = project, definitions, unsealed

    def document(self, number: int) -> Piece:
        if self._unsealed.is_erased(number):
            return Piece(f"document #{number} (erased)")
        document = self._unsealed.documents[number]
        if document.state == Document.State.REMOVED:
            return Piece(f"{shortened(document.name, 80)} (removed)")
        return Piece(shortened(document.name, 80), link=f"/projects/{self._project.slug}/documents/{number}/")

    def standing(self, state: State) -> Sentence:
        """An answer as an event left it."""
        after = self.said(state, self._unsealed.value(state))
        return Sentence.of(self._patterns(state)["standing"], self._words(state) | {"after": after})

    def decision(self, event: Excerpted) -> Sentence:
        """Raises KeyError for a decision of which nothing more is known than its name."""
        action, data = event.row.action.removeprefix("decision."), event.data
        decision = self._unsealed.decisions.get(data.get("decision"))
        undone = decision.undoes.user.username if decision and decision.undoes else "someone"
        words: dict[str, Any] = {
            "who": event.row.actor,
            "whose": "their own" if undone == event.row.actor else f"{undone}’s",
            "document": self.document(event.row.documents[0]),
        }
        before, after = event.decided("before"), event.decided("answer")
        if before is None:
            pattern = _OF_A_DOCUMENT[action]
        else:
            patterns = self._patterns(after or before)
            words |= self._words(after or before) | {"former": field_in_words(before["label"])}
            words["before"] = self.said(before, self._unsealed.value_before(event))
            words["thing"] = Sentence.of(patterns["thing"], words)
            pattern = _WITHOUT_A_VERDICT[action] if after is None else ""
            if after:
                words["after"] = self.said(after, self._unsealed.value(after))
                pattern = patterns[_change(action, before, after, revalued="revalued" in data)]
        if data.get("source") == "bulk":
            pattern += ", along with others like it"
        if after and action != "undo" and decision and not decision.resolves:
            pattern += ", as one of two reviewers"
        if action != "undo" and decision and "excused" in decision.before:
            pattern += ", although a check failed"
        return Sentence.of(pattern, words)

    def said(self, state: State, value: str | None) -> Piece:
        """A cell says its value, and a span its words, with their value if that is another thing."""
        quote = self._unsealed.quote(state)
        if ERASED in (quote, value):
            return Piece(ERASED)
        known = None if value in (None, REPLACED) else self._unsealed.readable(state, str(value))
        if known and (quote is None or self._is_cell(state)):
            return Piece(shortened(known), is_value=True)
        if quote is None:
            return Piece(value or ("no others" if self._holds_several(state) else "nothing"), is_value=True)
        meaning = f" = {shortened(known)}" if known and known != quote else ""
        return Piece(f"“{shortened(quote)}”{meaning}", is_value=True)

    def _words(self, state: State) -> dict[str, Any]:
        story = reverse("span-evidence", args=[self._project.slug, state["id"]])
        words = {
            "field": Piece(field_in_words(state["label"]), link=story),
            "document": self.document(state["document"]),
            "other": Piece("other " if self._holds_several(state) else ""),
        }
        for end in ("owner", "target"):
            if state.get(end):
                quote = self._unsealed.quote_of(state[end])
                words[end] = Piece(quote if quote == ERASED else f"“{shortened(quote)}”", is_value=True)
        return words

    def _patterns(self, state: State) -> dict[str, str]:
        if state.get("owner"):
            return _LINK if state.get("target") else _ATTRIBUTE
        if state["start"] is None and not state.get("value"):
            return _CELL | _BLANK
        return _CELL if self._is_cell(state) else _SPAN

    def _is_cell(self, state: State) -> bool:
        stored = self._unsealed.answers.get(state["id"])
        return state["start"] is None or (stored is not None and stored.kind == Answer.Kind.CELL)

    def _holds_several(self, state: State) -> bool:
        field = self._definitions.fields.get(state["label"])
        return field is not None and (field.field == "many" or field.value_type == TABLE)


def _change(action: str, before: State, after: State, *, revalued: bool) -> str:
    if action == "undo":
        return "withdrawn" if after["status"] == Answer.Status.RETIRED else "restored"
    if after["status"] == Answer.Status.REJECTED:
        return "rejected"
    if after["status"] == Answer.Status.RETIRED:
        return action if action in ("split", "merge") else "rejected"
    if before["status"] == Answer.Status.RETIRED:
        return "added"
    if before["label"] != after["label"]:
        return "relabelled"
    is_moved = any(before[name] != after[name] for name in ("start", "end", "parts"))
    if revalued or (is_moved and not after.get("value")):
        return "changed"
    return "moved" if is_moved else "confirmed"
