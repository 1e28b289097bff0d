"""The relation that a field declares, and the one that it gives to its target."""

from __future__ import annotations

import ast
import re
from dataclasses import replace
from enum import Enum, auto
from pathlib import PurePath
from typing import TYPE_CHECKING

from looplint.analysis.models.declarations import Field, Model, spelling
from looplint.deferred import dataclass
from looplint.libraries import orms
from looplint.libraries.orms import Shape

if TYPE_CHECKING:
    from looplint.analysis.models.index import ModelIndex

_WORD = re.compile(r"[A-Za-z_][\w.]*")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


class Loading(Enum):
    ON_ACCESS = auto()
    WITH_THE_ROW = auto()  # or never: either way, reading it sends nothing
    AS_A_QUERY = auto()  # the attribute is a query, which nothing can load beforehand


@dataclass(frozen=True)
class Relation:
    name: str
    owner: Model | None
    target: Model | None
    is_many: bool
    back: str = ""  # the attribute of the target that leads back to the one row
    loading: Loading = Loading.ON_ACCESS
    has_key: bool = False  # the row holds the target's key, as `<name>_id`
    is_generic: bool = False  # no join can load it
    is_declared: bool = True


def declared(
    index: ModelIndex, model: Model, author: Model, name: str, shape: Shape
) -> tuple[Relation, Relation | None]:
    """A field that `author` wrote and `model` has, with its reverse."""
    field = author.fields[name]
    if shape is Shape.MAPPED:
        return _mapped(index, model, author, name)
    written = spelling(field.option("to", 0) or field.option("model") or field.option("model_name"))
    if shape is Shape.GENERIC_ONE:
        return Relation(name, model, None, is_many=False, is_generic=True), None
    target = model if written == "self" else index.resolve(author, written)
    if shape is Shape.GENERIC_MANY:
        return Relation(name, model, target, is_many=True, is_generic=True), None
    is_many, back = shape is Shape.MANY_TO_MANY, _reverse_name(model, field, shape)
    is_loaded = field.literal("parent_link") or field.literal("lazy_load") is False
    forward = Relation(
        name,
        model,
        target,
        is_many,
        back if shape is Shape.ONE_TO_ONE else "",
        Loading.WITH_THE_ROW if is_loaded else Loading.ON_ACCESS,
        has_key=not is_many,
    )
    reverse = Relation(back, target, model, shape is not Shape.ONE_TO_ONE, "" if is_many else name)
    return forward, reverse if back else None


def _reverse_name(model: Model, field: Field, shape: Shape) -> str:
    lowered = model.name.lower()
    default = model.settings.get("default_related_name") or (
        lowered if shape is Shape.ONE_TO_ONE else f"{lowered}_set"
    )
    name = field.literal("related_name") or field.literal("backref") or default
    if not isinstance(name, str) or name.endswith("+"):
        return ""
    name = name.replace("%(class)s", lowered).replace("%(model_name)s", lowered)
    return name.replace("%(app_label)s", app_label(model))


def app_label(model: Model) -> str:
    if isinstance(label := model.settings.get("app_label"), str):
        return label
    folders = PurePath(model.source.path).parts[:-1] if model.source else ()
    return folders[folders.index("models") - 1] if "models" in folders else "".join(folders[-1:])


def _mapped(index: ModelIndex, model: Model, author: Model, name: str) -> tuple[Relation, Relation | None]:
    field = _with_passed_options(author.fields[name])
    hinted = _WORD.findall(ast.unparse(field.annotation)) if field.annotation else []
    hinted = [each for each in hinted if each != "None"]
    target = index.resolve(author, spelling(field.option("argument", 0)) or "".join(hinted[-1:]))
    if field.literal("uselist") is not None:
        is_many = field.literal("uselist") is True
    elif hinted:
        is_many = any(each.rpartition(".")[2] in orms.COLLECTION_TYPES for each in hinted)
    else:
        is_many = not _points_at(index, model, name, field, target)
    backref = field.option("backref")
    options = Field(backref) if type(backref) is ast.Call else None
    back = spelling(options.option("name", 0) if options else backref or field.option("back_populates"))
    is_shared = bool(field.option("secondary", 1) or field.option("link_model"))
    forward = Relation(name, model, target, is_many, back if is_many and not is_shared else "")
    forward = replace(forward, loading=_loading(field), has_key=f"{name}_id" in index.columns(model))
    if not backref:
        return forward, None
    has_many = (is_shared or not is_many) and not (options and options.literal("uselist") is False)
    loading = _loading(options) if options else Loading.ON_ACCESS
    return forward, Relation(back, target, model, has_many, "" if is_many else name, loading)


def _with_passed_options(field: Field) -> Field:
    """SQLModel takes SQLAlchemy's options in a dict."""
    passed = field.option("sa_relationship_kwargs")
    if type(passed) is ast.Dict:
        more = [
            ast.keyword(spelling(key), value) for key, value in zip(passed.keys, passed.values, strict=True)
        ]
    elif type(passed) is ast.Call:
        more = passed.keywords
    else:
        return field
    return field._replace(call=ast.Call(field.call.func, field.call.args, [*field.call.keywords, *more]))


def _loading(field: Field) -> Loading:
    strategy = field.literal("lazy", "select")
    if strategy == orms.QUERY_STRATEGY:
        return Loading.AS_A_QUERY
    is_spelled_out = all(each.arg for each in field.call.keywords) and not field.option("sa_relationship")
    return Loading.ON_ACCESS if strategy in orms.LAZY_STRATEGIES and is_spelled_out else Loading.WITH_THE_ROW


def _points_at(index: ModelIndex, model: Model, name: str, field: Field, target: Model | None) -> bool:
    """Whether the model's own table holds the foreign key."""
    if field.option("secondary", 1) or target is None:
        return False
    if target is model:
        return field.option("remote_side") is not None
    tables = {target.name, target.settings.get("__tablename__") or _WORD_START.sub("_", target.name).lower()}
    columns = index.columns(model)
    keys = (
        spelling(node.args[0])
        for column in columns.values()
        for node in column.call.args
        if type(node) is ast.Call and spelling(node).endswith("ForeignKey") and node.args
    )
    return f"{name}_id" in columns or any(not tables.isdisjoint(key.split(".")[:-1]) for key in keys)
