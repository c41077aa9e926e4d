"""What a label's new name does to imported ground truth, and to the tagger's options."""

from reviewapp.documents.relabellers import Relabelling, relabeller, settings_relabeller
from reviewapp.projects.models import Project
from reviewapp.runs.truth_records import rename_in_truths


@relabeller
def relabel_truth(change: Relabelling) -> None:
    rename_in_truths(change.documents, change.old, change.new)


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
