"""What an erasure does to links and attributes."""

from reviewapp.documents.erasers import Erasing, eraser, nothing_to_erase, project_eraser
from reviewapp.links.models import Attribute, Description, Link, LinkType
from reviewapp.projects.models import Project

nothing_to_erase(Link, because="It quotes nothing, and leaves the records with its spans.")


@eraser(Description)
def delete_attributes(erasing: Erasing) -> None:
    Description.objects.filter(document__among=erasing.ids).delete()


@project_eraser(LinkType, Attribute)
def delete_definitions(project: Project) -> None:
    project.link_types.all().delete()
    project.attributes.all().delete()
