"""The sentence for each kind of event that is not a decision.

A pattern's braces name a member of the event's data, `who` did it, its `documents`, or an import's `file`.
The first pattern whose members the event has is used. An event that none fits is worded from its name, so a
new kind of event reads decently before it has a line here.
"""

from collections.abc import Callable, Mapping
from typing import Any

from reviewapp.exports.evidence.sentences import Sentence, counted, field_in_words, listed, plainly

Data = Mapping[str, Any]

_LONGEST_FACT = 60  # Characters, which leaves out digests.
_PATTERNS: dict[str, str | tuple[str, ...]] = {
    "answers.redefined": "The values of {documents} were brought into line with the fields",
    "answers.restated": "What imports had said of {documents} was applied again after an undo by {who}",
    "answers.upgraded": "An upgrade of Spanreview brought the values of {documents} up to date",
    "assignment.ended": "{who} ended the assignment of {documents}",
    "assignment.made": "{who} assigned {documents} to {member}",
    "attribute.removed": (
        "{who} removed the attribute {name} of {label}",
        "{who} removed the attribute {name}",
    ),
    "attribute.saved": "{who} defined the attribute {name} of {label}",
    "batch.made": "{who} made batch {batch} for export, of {documents}",
    "batch.taken_back": "{who} took back batch {batch}",
    "calls.exported": "{who} downloaded the log of calls to models",
    "choices.saved": "{who} gave {label} a list of {entries:choice}",
    "dataset.frozen": "{who} froze {entries:document} as version {version} of the dataset {name}",
    "dataset.reinstated": "{who} reinstated version {version} of the dataset {name}",
    "dataset.replaced": "An erasure by {who} replaced the dataset {name} with its version {version}",
    "dataset.withdrawn": "{who} withdrew version {version} of the dataset {name}",
    "document.erased": "{who} erased {documents}",
    "documents.added": "An import added {documents}",
    "documents.processed": (
        "Values were proposed for {documents} by {proposers}",
        "{who} read {documents}",
        "{who} had no further values to propose",
    ),
    "documents.removed": "{who} removed {documents}",
    "documents.restored": "{who} restored {documents}",
    "hold.placed": "{who} put {held} under legal hold",
    "hold.released": "{who} lifted the legal hold on {held}",
    "import.started": ("{who} uploaded {file}", "{who} started an import"),
    "import.taken_back": "{who} took back the import of {file}",
    "inspection.cancelled": "{who} cancelled inspection {inspection} after {checked:check}",
    "inspection.failed": "Inspection {inspection} failed, with {wrong} wrong in {checked:check}",
    "inspection.opened": "{who} opened inspection {inspection} of {population:unreviewed value}",
    "inspection.passed": "Inspection {inspection} passed, with {wrong} wrong in {checked:check}",
    "inspection.reopened": "Inspection {inspection} was opened again",
    "invitation.created": "{who} made invitation {invitation}, for the role {role}",
    "invitation.revoked": "{who} revoked invitation {invitation}",
    "label.merged": "{who} merged {name} into {new}",
    "label.removed": "{who} removed {name} from what the project looks for",
    "label.renamed": "{who} renamed {name} to {new}",
    "label.saved": "{who} saved the definition of {name}",
    "link_type.removed": "{who} removed the kind of link {name}",
    "link_type.saved": "{who} defined the link {name}, from {sources} to {targets}",
    "member.activated": "{who} activated the account of {member}",
    "member.added": (
        "{member} joined as {role}, by invitation {invitation}",
        "{who} added {member} as {role}",
    ),
    "member.changed": "{who} changed the role of {member} from {was} to {role}",
    "member.deactivated": "{who} deactivated the account of {member}",
    "member.removed": "{who} removed {member} from the project",
    "model.activated": "{who} put version {version} of the learned model to use",
    "model.exported": "{who} downloaded version {version} of the learned model",
    "model.retired": "An erasure by {who} retired the learned model in its versions {versions}",
    "model.trained": "{who} trained version {version} of the learned model on {count:document}",
    "policy.release_requested": "{who} applied the policy for accepting values to those that were waiting",
    "policy.suspended": "{who} stopped accepting values automatically: {suspension}",
    "project.archived": "{who} archived the project",
    "project.created": ("{who} created the project {name}", "{who} created the project"),
    "project.erased": "{who} erased the project, all but this trail",
    "project.erasing": "{who} began to erase the project",
    "project.unarchived": "{who} took the project out of the archive",
    "removal.restored": "{who} restored what removal {removal} had taken out",
    "run.requested": "{who} had {count:document} read again",
    "run.retried": "{who} gave {count:document} that had failed another try",
    "sample.queued": (
        "{who} drew {checks:value} at random to be checked",
        "{who} drew {documents} at random to be read in full",
        "{who} drew a random sample to be checked",
    ),
    "settings.language_model": (
        "{who} chose the language model {model} at {server}",
        "{who} chose the language model's server {server}",
        "{who} removed the saved language model",
    ),
    "spans.relabelled": (
        "{who} moved the values of {name} to {new} in {documents}",
        "{who} took the values of {name} out of {documents}",
    ),
    "spans.released": "Values that had waited in {documents} were accepted automatically",
    "spans.removed": "{who} took the values of a removed field or label out of {documents}",
    "spans.restored": "{who} restored values in {documents}",
    "spans.returned": "Values of {documents} that had been accepted automatically went back to review",
    "spans.suggested": "Words that people had confirmed elsewhere were suggested in {documents}",
    "spans.taken_back": "{who} took back what an import had said of {documents}",
    "truth.imported": "{who} imported known values for {documents}",
    "webhook.added": "{who} added a webhook to {origin}",
    "webhook.changed": "{who} changed the webhook to {origin}",
    "webhook.paused": "Webhook {webhook} was paused, because its receiver wants no more",
    "webhook.pinged": "{who} sent a test to the webhook at {origin}",
    "webhook.removed": "{who} removed the webhook to {origin}",
    "webhook.replayed": "{who} sent {deliveries:message} to {origin} again",
    "webhook.secret_rotated": "{who} gave the webhook to {origin} a new secret",
}
_EXPORTS = {
    "access": "the access log",
    "audit": "the audit trail",
    "eval": "the values that people decided",
    "package": "the auditor’s package",
    **{name: f"the {name}" for name in ("predictions", "records", "sheet")},
}
_SETTINGS = {
    "date_order": "the order of dates",
    "double_review_rate": "the share that two people review",
    "engines": "the models",
    "hide_scores": "hiding scores from reviewers",
    "keep_originals": "keeping original files",
    "max_error": "the limit of error",
}
_KINDS = {
    "hold": "legal hold",
    "link_type": "kind of link",
    "policy": "policy for accepting",
    "run": "reading again",
    "sample": "random checks",
    "schema": "fields",
    "spans": "values",
    "truth": "known values",
}


def action_in_words(action: str) -> str:
    """As a filter offers it. One with no verb is all of its kind."""
    kind, _, verb = action.partition(".")
    return f"{_KINDS.get(kind, kind)}: {verb or 'all'}".replace("_", " ")


def sentence(action: str, data: Data, words: Data) -> Sentence:
    """`words` has `who`, and any `documents`, `file` and `proposers`."""
    known = {name: value for name, value in data.items() if value not in (None, "") and name != "documents"}
    if type(data.get("documents")) is int:
        known["count"] = data["documents"]
    known |= {"held": words.get("documents", "the project"), **words}
    patterns = _PATTERNS.get(action, ())
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        try:
            return Sentence.of(pattern, known)
        except KeyError:
            continue
    if patterns and "documents" not in words:  # Those that it was for were gone by then.
        return sentence(action, data, {**words, "documents": "no document"})
    try:
        return Sentence.of(*_WORKED_OUT[action](data, known))
    except KeyError:
        return from_its_name(action, data, words)


def from_its_name(action: str, data: Data, words: Data) -> Sentence:
    """`batch.created` as "anna created a batch", with the members that are short enough to read."""
    noun, _, verb = action.replace("_", " ").partition(".")
    pattern = (
        "{who} {verb} {thing}" if verb.partition(" ")[0].endswith(("ed", "made")) else "{who}: {noun} {verb}"
    )
    is_about_documents = noun in ("document", "documents") and "documents" in words
    article = "" if noun.endswith("s") else "an " if noun.startswith(tuple("aeiou")) else "a "
    thing = words["documents"] if is_about_documents else article + noun
    if "documents" in words and not (is_about_documents and "{thing}" in pattern):
        pattern += ", for {documents}"
    facts = {name: plainly(value) for name, value in data.items() if isinstance(value, str | int | float)}
    short = [f"{name.replace('_', ' ')}: {fact}" for name, fact in facts.items() if len(fact) < _LONGEST_FACT]
    more = {"noun": noun, "verb": verb, "thing": thing, "facts": "; ".join(short)}
    return Sentence.of(pattern + " ({facts})" * bool(short), {**words, **more})


def _export_started(data: Data, words: Data) -> tuple[str, Data]:
    what = _EXPORTS.get(data["export"], data["export"])
    pattern = "{who} asked for " + "a part of " * bool(data.get("filtered")) + "{what}"
    if data["export"] == "package":
        pattern += ", with the original files" * bool(data.get("originals"))
    elif "format" in data:
        pattern += " as {format}"
    return pattern, {**words, "what": what, "format": str(data.get("format")).upper()}


def _export_finished(data: Data, words: Data) -> tuple[str, Data]:
    pattern = "{who} downloaded {what}"
    if "manifest" in data:
        pattern += ", as of event {as_of}. This event vouches for its files"
    elif data.get("losses"):
        pattern += ", with {lost}"
    lost = listed([f"{count:,} {loss}" for loss, count in data.get("losses", {}).items()])
    return pattern, {**words, "what": _EXPORTS.get(data["export"], data["export"]), "lost": lost}


def _import_read(data: Data, words: Data) -> tuple[str, Data]:
    pattern = (
        "The import of {file} "
        + ("failed after" if data["failed"] else "brought")
        + " {imported:new document}"
    )
    pattern += ", and {duplicates} that the project had already" * bool(data["duplicates"])
    return pattern + ". It refused {refused}" * bool(data["refused"]), words


def _settings_changed(data: Data, words: Data) -> tuple[str, Data]:
    def shown(name: str) -> str:
        return _percent(data[name]) if name in ("max_error", "double_review_rate") else plainly(data[name])

    changes = [f"{_SETTINGS.get(name, 'the ' + name.replace('_', ' '))} to {shown(name)}" for name in data]
    return "{who} set {changes}", {**words, "changes": listed(changes, most=10)}


def _policy_changed(data: Data, words: Data) -> tuple[str, Data]:
    terms = [f"a threshold of {data['threshold']:g}"] if data.get("set_by_hand", True) else []
    terms.append(f"spot checks of {_percent(data['spot_check_rate'])}")
    trusted = [own["name"] for own in (data.get("trust") or {}).values() if own.get("threshold") is not None]
    terms += [f"trust in {listed(trusted)}"] if trusted else []
    pattern = "{who} made version {version} of the policy for accepting values, with {terms}"
    return pattern, {**words, "terms": listed(terms)}


def _schema_changed(data: Data, words: Data) -> tuple[str, Data]:
    changes = [
        f"{verb} {listed([field_in_words(name) for name in data[verb]])}"
        for verb in ("added", "removed")
        if data[verb]
    ]
    said = "; ".join([*changes, f"{counted(data['checks'], 'check')} between them"])
    return "{who} changed the fields: {changes}", {**words, "changes": said}


def _percent(share: float) -> str:
    return f"{share * 100:g}%"


_WORKED_OUT: dict[str, Callable[[Data, Data], tuple[str, Data]]] = {
    "export.finished": _export_finished,
    "export.started": _export_started,
    "import.read": _import_read,
    "policy.changed": _policy_changed,
    "schema.changed": _schema_changed,
    "settings.changed": _settings_changed,
}
