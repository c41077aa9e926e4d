"""What a label's new name does to the kinds of link and the attributes that name it."""

from reviewapp.documents.relabellers import settings_relabeller
from reviewapp.projects.models import Project


@settings_relabeller
def follow_label(project: Project, old: str, new: str) -> None:
    """Those of a removed label are left as they are, for when it is restored."""
    if not new:
        return
    for kind in project.link_types.all():
        ends = (kind.sources, kind.targets)
        kind.sources, kind.targets = (
            list(dict.fromkeys(new if x == old else x for x in own)) for own in ends
        )
        kind.save()
    taken = project.attributes.filter(label=new).values("name")
    project.attributes.filter(label=old, name__in=taken).delete()
    project.attributes.filter(label=old).update(label=new)
