"""The models of a project: what each name refers to, and each model's relations, columns and managers.

It depends on the files alone, so one index serves a whole run.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.models import relations
from looplint.analysis.models.declarations import Field, Model, are_alike, classes_in, spelling
from looplint.analysis.models.habits import Habits
from looplint.analysis.models.relations import Relation
from looplint.caching import cached_property
from looplint.libraries import databases, orms
from looplint.libraries.orms import Shape
from looplint.source.file import SourceFile

if TYPE_CHECKING:
    from looplint.analysis.project import Project

_MAX_REEXPORTS = 4
_FROM_QUERYSET = re.compile(r"([\w.]+)\.from_queryset\(\s*([\w.]+)")
_Reverses = dict[str, list[Relation]]


class ModelIndex:
    def __init__(self, project: Project, habits: Habits) -> None:
        self._project = project
        self.habits = habits
        self._classes: dict[SourceFile, dict[str, Model]] = {}
        self._first_readings: dict[str, dict[str, Model]] = {}
        self._foreign: dict[str, Model] = {}
        self._resolved: dict[tuple[SourceFile, str], Model | None] = {}
        self._lineages: dict[Model, list[Model]] = {}
        self._relations: dict[tuple[Model, str], Relation | None] = {}
        self._names: dict[SourceFile, set[str]] = {}
        self._near: dict[SourceFile, set[str]] = {}
        self._reverses: dict[SourceFile, _Reverses] = {}

    # Which class a name stands for

    def classes(self, source: SourceFile) -> dict[str, Model]:
        if source not in self._classes:
            found = classes_in(source)
            # A file that is being fixed is read twice, and other files' relations lead to the first reading.
            first = self._first_readings.setdefault(source.path, found)
            self._classes[source] = first if first is found or are_alike(first, found) else found
        return self._classes[source]

    def foreign(self, dotted: str) -> Model:
        """A library's model. The project may still declare relations to it."""
        package, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
        key = f"django.{name}" if package in ("django", "auth") else name
        return self._foreign.setdefault(key, Model(name, bases=[key]))

    @cached_property
    def _by_name(self) -> dict[str, list[Model]]:
        found = defaultdict(list)
        for source in self._project.model_sources:
            for model in self.classes(source).values():
                found[model.name.lower()].append(model)
        return dict(found)

    @cached_property
    def user(self) -> Model:
        """What `AUTH_USER_MODEL` names."""
        own = [
            model
            for models in self._by_name.values()
            for model in models
            if any(base.rpartition(".")[2] in orms.USER_BASES for base in model.bases)
            and model.name not in orms.USER_BASES
            and not model.settings.get("abstract")
        ]
        if len(own) == 1:
            return own[0]
        return (own and self.labelled(self.habits.user_model)) or self.foreign(f"django.{orms.STOCK_USER}")

    def labelled(self, label: str) -> Model | None:
        """The model that a string such as `shop.Order` names."""
        app, _, name = label.rpartition(".")
        named = self._by_name.get(name.lower(), [])
        fitting = [each for each in named if relations.app_label(each) == app]
        found = fitting or ([] if app == "auth" else named)
        return found[0] if len(found) == 1 else None

    def resolve(self, author: Model, written: str) -> Model | None:
        """The model that a field names as its target, by a name or in a string."""
        if not written or author.source is None:
            return None
        if written.rpartition(".")[2] in orms.USER_REFERENCES or self._is_user_alias(author.source, written):
            return self.user
        if written.startswith("models.") and author.source.imports("tortoise"):  # an app's label
            own = self.classes(author.source).get(written.removeprefix("models."))
            return own or self.labelled(written) or self.foreign(written)
        return (
            self.visible(author.source, written)
            or self.labelled(written if "." in written else f"{relations.app_label(author)}.{written}")
            or self.foreign(written)
        )

    @staticmethod
    def _is_user_alias(source: SourceFile, name: str) -> bool:
        entries = (entry for entry in source.entries if name in entry.names and not entry.is_definition)
        return any(
            sign in source.text_of(entry) and not entry.imports
            for entry in entries
            for sign in orms.USER_REFERENCES
        )

    def visible(self, source: SourceFile, dotted: str, steps: int = _MAX_REEXPORTS) -> Model | None:
        """The class that a file defines or imports under a name."""
        if steps < _MAX_REEXPORTS:
            return self._look_up(source, dotted, steps)
        if (source, dotted) not in self._resolved:
            self._resolved[source, dotted] = self._look_up(source, dotted, steps)
        return self._resolved[source, dotted]

    def _look_up(self, source: SourceFile, dotted: str, steps: int) -> Model | None:
        first, dot, rest = dotted.partition(".")
        if f"class {first}" in source.text and (own := self.classes(source).get(first)):
            return own
        for alias, imported in self._project.catalogue(source).imports if steps else ():
            if alias not in (first, "*"):
                continue
            full = imported + (dotted if alias == "*" else dot + rest)
            if alias != "*" and self._project.start_of(source, full) is None:
                return self.foreign(full)
            for other, name in self._project.sources_of(source, full, whole_package=False):
                if name and (found := self.visible(other, name, steps - 1)):
                    return found
        return None

    def lineage(self, model: Model) -> list[Model]:
        """A class and its bases, nearest first."""
        if model not in self._lineages:
            found, source = [model], model.source
            for each in found:
                bases = (self.visible(source, base) for base in each.bases) if (source := each.source) else ()
                found.extend(base for base in bases if base and base not in found)
            self._lineages[model] = found
        return self._lineages[model]

    def concrete(self, model: Model) -> Model:
        """Relations lead to the one subclass of an abstract model, if it has only one."""
        if not model.settings.get("abstract"):
            return model
        models = (each for named in self._by_name.values() for each in named)
        found = [each for each in models if model in self.lineage(each) and not each.settings.get("abstract")]
        return found[0] if len(found) == 1 else model

    # What a model has

    def _author(self, model: Model, name: str) -> Model | None:
        return next(
            (each for each in self.lineage(model) if name in each.fields or name in each.others), None
        )

    def has_own(self, model: Model, name: str) -> bool:
        """A method, a property or a constant."""
        author = self._author(model, name)
        return author is not None and name in author.others

    def setting(self, model: Model, name: str) -> object:
        return next((each.settings[name] for each in self.lineage(model) if name in each.settings), None)

    def columns(self, model: Model) -> dict[str, Field]:
        found = {}
        for author in reversed(self.lineage(model)):
            for name, field in author.fields.items():
                shape = self._shape(author, field)
                if shape in (Shape.MANY_TO_ONE, Shape.ONE_TO_ONE):
                    found[f"{name}_id"] = field
                elif shape is None and field.maker.endswith(orms.COLUMN_ENDINGS):
                    found[name] = field
        return found

    def relation(self, model: Model, name: str) -> Relation | None:
        if (model, name) not in self._relations:
            self._relations[model, name] = self._find_relation(model, name)
        return self._relations[model, name]

    def _find_relation(self, model: Model, name: str) -> Relation | None:
        if author := self._author(model, name):
            shape = self._shape(author, author.fields[name]) if name in author.fields else None
            return relations.declared(self, model, author, name, shape)[0] if shape else None
        lineage = self.lineage(model)
        near = (
            each
            for owner in lineage
            if owner.source
            for each in self._reverses_in(owner.source).get(name, ())
        )
        for reverse in (*near, *self._all_reverses.get(name, ())):
            if reverse.owner in lineage:
                return reverse
        for base in (each.bases[0] for each in lineage if each.source is None):
            if stock := orms.STOCK_RELATIONS.get(base, {}).get(name):
                return Relation(name, model, self.foreign(stock[0]), is_many=stock[1], has_key=not stock[1])
        return None

    def _shape(self, author: Model, field: Field) -> Shape | None:
        names = [field.maker]
        if author.source and not field.maker.startswith(("models.", "db.", "sa.")):
            maker = self.visible(author.source, field.maker)
            names += [each.name for each in self.lineage(maker)] if maker else []
        shapes = (
            shape for name in names for ending, shape in orms.FIELD_ENDINGS.items() if name.endswith(ending)
        )
        return next(shapes, Shape.MANY_TO_ONE if field.option("on_delete") else None)

    def _declared_in(self, source: SourceFile) -> Iterator[tuple[Relation, Relation | None]]:
        for model in self.classes(source).values():
            for author in self.lineage(model) if not model.settings.get("abstract") else ():
                if author is model or author.settings.get("abstract"):
                    for name, field in author.fields.items():
                        if shape := self._shape(author, field):
                            yield relations.declared(self, model, author, name, shape)

    def _reverses_in(self, source: SourceFile) -> _Reverses:
        if source not in self._reverses:
            found = defaultdict(list)
            for _, reverse in self._declared_in(source):
                if reverse:
                    found[reverse.name].append(reverse)
            self._reverses[source] = dict(found)
        return self._reverses[source]

    @cached_property
    def _all_reverses(self) -> _Reverses:
        found: _Reverses = defaultdict(list)
        for source in self._project.model_sources:
            for name, reverses in self._reverses_in(source).items():
                found[name] += reverses
        return dict(found)

    @cached_property
    def _collections(self) -> dict[str, list[Relation]]:
        found = defaultdict(list)
        for source in self._project.model_sources:
            for relation in (each for pair in self._declared_in(source) for each in pair):
                if relation and relation.is_many:
                    found[relation.name].append(relation)
        return dict(found)

    def may_load(self, source: SourceFile, attribute: str) -> bool:
        """Whether it may do more than give a column, on any row that a file can have."""
        return attribute in self._all_names or attribute in self._more_names_near(source)

    def _more_names_near(self, source: SourceFile) -> set[str]:
        if source not in self._near:
            reached = self._project.catalogue(source).sources_within_reach
            others = {source, *reached.difference(self._project.model_sources)}
            self._near[source] = set[str]().union(*map(self._names_in, others)) - self._all_names
        return self._near[source]

    @cached_property
    def _all_names(self) -> frozenset[str]:
        stock = frozenset(name for named in orms.STOCK_RELATIONS.values() for name in named)
        return stock.union(["awaitable_attrs"], *map(self._names_in, self._project.model_sources))

    def _names_in(self, source: SourceFile) -> set[str]:
        if source not in self._names:
            found = self._names[source] = set()
            # A file of models may only subclass abstract ones, and then shows no sign.
            if source in self._project.model_sources or source.index.has_code(*orms.MODEL_SIGNS):
                found.update(each.name for pair in self._declared_in(source) for each in pair if each)
                for model in {base for each in self.classes(source).values() for base in self.lineage(each)}:
                    found |= model.others
                    found.update(name for name, field in model.fields.items() if field.is_deferred)
                    found.update(name for name, field in model.fields.items() if self._shape(model, field))
        return self._names[source]

    def collections_named(self, name: str) -> list[Relation]:
        """The to-many relations of this name, whoever owns them, if they all have the same target."""
        found = self._collections.get(name, [])
        return found if len({each.target for each in found}) == 1 else []

    def manager_classes(self, model: Model, name: str) -> list[Model] | None:
        """The classes that a manager has its methods from. None if the attribute is no manager."""
        if name in databases.MANAGER_ATTRIBUTES - {"objects"}:
            names = (each for author in self.lineage(model) for each in author.fields)
            found = (self.manager_classes(model, each) for each in names if name == "_default_manager")
            return next((each for each in found if each is not None), [])
        author = self._author(model, name)
        if author is None or author.source is None or name not in author.fields:
            return [] if name == "objects" else None
        call = author.fields[name].call
        if name != "objects" and not spelling(call).endswith(orms.MANAGER_ENDINGS):
            return None
        return self._classes_behind(author.source, call)

    def _classes_behind(self, source: SourceFile, call: ast.Call) -> list[Model]:
        """`Manager.from_queryset(Orders)()` has the methods of both, as has a name for that."""
        written = [spelling(node) for node in ast.walk(call) if type(node) is ast.Name]
        written += [spelling(call).removesuffix(".as_manager")]
        for entry in source.entries:
            if not entry.imports and not set(written).isdisjoint(entry.names):
                written += [name for pair in _FROM_QUERYSET.findall(source.text_of(entry)) for name in pair]
        found = (self.visible(source, name) for name in written)
        return list(dict.fromkeys(each for each in found if each and each.source))
