"""What a label's new name does to imported ground truth, and to the tagger's options."""

from reviewapp.db.tables import update_rows
from reviewapp.documents.models import Submission
from reviewapp.documents.relabellers import Relabelling, relabeller, settings_relabeller
from reviewapp.projects.models import Project

_LABEL = 3  # Its place in a mark.


@relabeller
def relabel_truth(change: Relabelling) -> None:
    truths = Submission.objects.filter(document__among=change.documents, truth=True)
    naming = list(truths.filter(kept__marks__contains=[[change.old]]))
    for submission in naming:
        for mark in (submission.kept or {})["marks"]:
            if mark[_LABEL] == change.old:
                mark[_LABEL] = change.new
    update_rows(Submission, ["kept"], naming)


@settings_relabeller
def redirect_tagger(project: Project, old: str, new: str) -> None:
    """The tagger knows a label by its name, so its option `rename` must lead to the new one."""
    options = project.engines.get("ner")
    if options is None or not new or {",", "="} & {*old, *new}:
        return
    pairs = [pair.partition("=") for pair in options.get("rename", "").split(",") if pair.strip()]
    names = {theirs.strip(): ours.strip() for theirs, _, ours in pairs}
    if old not in names.values():
        names.setdefault(old, old)
    names = {theirs: new if ours == old else ours for theirs, ours in names.items()}
    options["rename"] = ", ".join(f"{theirs}={ours}" for theirs, ours in names.items() if theirs != ours)
    project.save(update_fields=["engines"])
