"""What a project's settings say that its answers may be: its fields, kinds of link and attributes."""

from functools import cached_property

from extraction.records.names import ByField
from extraction.records.schema import Schema
from reviewapp.projects.models import Attribute, Label, LinkType, Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review.models import Answer


class Definitions:
    """Each part is read once, when it is first needed."""

    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def labels(self) -> ByField[Label]:
        return ByField((label.name, label) for label in self._project.labels.defer("patterns", "terms"))

    @cached_property
    def fields(self) -> ByField[Label]:
        return ByField((name, label) for name, label in self.labels.items() if label.field)

    @cached_property
    def schema(self) -> Schema | None:
        return schema_of(self._project, [label.shape for label in self.fields.values()])

    @property
    def has_only_fields(self) -> bool:
        return len(self.fields) == len(self.labels)

    @cached_property
    def link_types(self) -> dict[str, LinkType]:
        return {kind.name: kind for kind in self._project.link_types.all()}

    @cached_property
    def attributes(self) -> dict[tuple[str, str], Attribute]:
        """By the label that they describe, and their name."""
        return {(own.label, own.name): own for own in self._project.attributes.all()}

    def reads_as(self, label: str) -> str:
        return self.labels[label].reads_as if label in self.labels else ""

    def kind_of(self, label: str) -> str:
        """For an answer with a place."""
        return (Answer.Kind.CELL if label in self.fields else Answer.Kind.SPAN).value

    def classify(self, answer: Answer) -> None:
        """Give it the kind that its label now has."""
        if answer.owner_id:
            answer.kind = (Answer.Kind.LINK if answer.target_id else Answer.Kind.CELL).value
            answer.single = not answer.target_id
        else:
            field = self.fields.get(answer.label)
            has_lost_its_field = answer.kind == "cell" and answer.label not in self.labels
            answer.kind = "cell" if field or answer.start is None or has_lost_its_field else "span"
            answer.single = field is not None and field.field == "one"

    def allow(self, answer: Answer, owner: Answer, target: Answer | None) -> bool:
        """Whether a link may join these spans, or this span may have the attribute."""
        if target is None:
            return (owner.label, answer.label) in self.attributes
        kind = self.link_types.get(answer.label)
        return kind is not None and kind.joins(owner.label, target.label)
