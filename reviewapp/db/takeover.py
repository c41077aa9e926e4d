"""A step of a migration by which an app takes over the models of an app that was merged into it."""

from typing import Any

from django.db.migrations import CreateModel, DeleteModel
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState
from django.db.models import Field, ForeignKey


class TakeOver(Operation):
    """The tables keep their names and their rows. Name each model after those that it points at."""

    def __init__(self, former: str, *names: str) -> None:
        self.former, self.names = former, names

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        models = [state.models[self.former, name.lower()].clone() for name in self.names]
        for name in reversed(self.names):
            DeleteModel(name).state_forwards(self.former, state)
        for model in models:
            fields = [(name, self._repointed(field, app_label)) for name, field in model.fields.items()]
            options = {"db_table": f"{self.former}_{model.name_lower}", **model.options}
            CreateModel(model.name, fields, options).state_forwards(app_label, state)

    def database_forwards(self, *_: Any) -> None:
        """Nothing changes in the database."""

    def database_backwards(self, *_: Any) -> None:
        """Nor on the way back."""

    def _repointed(self, field: "Field[Any, Any]", app_label: str) -> "Field[Any, Any]":
        if not isinstance(field, ForeignKey):
            return field
        _, _, arguments, options = field.deconstruct()
        options["to"] = options["to"].replace(f"{self.former}.", f"{app_label}.")
        return type(field)(*arguments, **options)
