"""Which rows an expression stands for, and where their query was written. `None` means out of sight."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.models import querysets, variables
from looplint.analysis.models.declarations import Model
from looplint.analysis.models.layout import Layout
from looplint.analysis.models.relations import Relation
from looplint.analysis.models.rows import ANYTHING, EMPTY, UNKNOWN_PLAN, ByKey, Plan, Row, Rows, Traced, join
from looplint.analysis.names import members
from looplint.analysis.names.iterables import only_value
from looplint.analysis.names.scopes import Scope
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import Class, Constant, External, Function, Instance, Value, name_of
from looplint.caching import cached_property
from looplint.libraries import orms, standard
from looplint.libraries.orms import Orm
from looplint.source.syntax import dotted_name, is_spread, last_name, literal_text, positional

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_MAX_DEPTH = 6
_FLAGS = frozenset({"True", "False", "None"})


class Tracer:
    """One function, as one call sets it up. Without `arguments`, its callers in the file are asked."""

    def __init__(
        self,
        frame: Frame,
        arguments: Mapping[str, Traced | None] | None = None,
        caller: Tracer | None = None,
        statements: Sequence[cst.CSTNode] = (),  # of a module or a class, the ones to look at
    ) -> None:
        self._statements = statements
        self.frame = frame
        self.arguments = arguments
        self.caller = caller
        self.depth: int = caller.depth + 1 if caller else 0
        self.index = frame.module.program.project.models
        self.assumed: dict[cst.CSTNode, Row] = {}  # the uses of a lambda's parameter
        self._values: dict[cst.CSTNode, Traced | None] = {}

    @cached_property
    def layout(self) -> Layout:
        statements, layouts = self._statements or self.frame.scope.body.statements, self.frame.module.layouts
        if id(statements) not in layouts:
            layouts[id(statements)] = Layout(statements)
        return layouts[id(statements)]

    def beside(self, frame: Frame) -> Tracer | None:
        """Code that this does not call, such as a caller or a class body."""
        return Tracer(frame, caller=self) if self.depth < _MAX_DEPTH else None

    # Expressions

    def value(self, node: cst.CSTNode) -> Traced | None:
        if node in self.assumed:
            return self.assumed[node]
        if node not in self._values:
            self._values[node] = None
            self._values[node] = self._work_out(node)
        return self._values[node]

    def _work_out(self, node: cst.CSTNode) -> Traced | None:
        if type(node) is cst.Name:
            return EMPTY if node.value == "None" else variables.value_of(self, node)
        if type(node) is cst.Attribute:
            return self._attribute(node)
        if type(node) is cst.Call:
            return self._call(node)
        match node:
            case cst.Await(expression=inner) | cst.NamedExpr(value=inner):
                return self.value(inner)
            case cst.BooleanOperation(left=one, right=other) | cst.IfExp(body=one, orelse=other):
                return join(map(self.value, (one, other)))
            case cst.BinaryOperation(operator=cst.BitOr() | cst.Add(), left=one, right=other):
                rows = self.value(one)
                return join((rows, self.value(other))) if type(rows) is Rows else None
            case cst.List(elements=[]) | cst.Tuple(elements=[]):
                return EMPTY
            case cst.Subscript(slice=[cst.SubscriptElement(slice=part)]):
                if type(part) is cst.Index and literal_text(part.value) == orms.LISTED_ROWS:
                    return variables.listed_rows(self, node)
                rows = self.value(node.value)
                if type(rows) is Rows and type(part) is cst.Slice:
                    return querysets.sliced(self, rows, part)
            case cst.ListComp(elt=item) | cst.SetComp(elt=item) | cst.GeneratorExp(elt=item):
                return self.gathered(item)
            case cst.DictComp():
                rows = self.gathered(node.value)
                return rows and ByKey(rows)
        return None

    def gathered(self, item: cst.BaseExpression) -> Rows | None:
        row = self.value(item) if type(item) is cst.Name else None
        if type(row) is not Row:
            return None
        return Rows(row if row.path else replace(row, loop=None)).as_list()

    def _attribute(self, node: cst.Attribute) -> Traced | None:
        name, owner = node.attr.value, self.value(node.value)
        if type(owner) is Row:
            return self.attribute_of(owner, name, node)
        if type(owner) is Rows:
            return owner if name in orms.PAGE_PARTS and owner.is_closed else None
        return querysets.from_attribute(self, node) or variables.attribute_value(self, node)

    def attribute_of(self, row: Row, name: str, node: cst.BaseExpression) -> Traced | None:
        if name == "awaitable_attrs":
            return row
        if self.is_assigned(name):
            return None
        if relation := self.relation(row, name):
            return querysets.related(self, self._as_seen(row, relation), relation, node)
        getter = self.getter(row, name)
        return self.returned_by(getter, None, row) if getter else None

    def _as_seen(self, row: Row, relation: Relation) -> Row:
        """Whoever made a single row, a collection of it is not loaded if no query anywhere loads it."""
        if row.plan.is_unknown and row.loop is None and not row.queries and relation.is_many:
            text = self.frame.module.source.text
            return row if self.index.habits.may_load_ahead(relation.name, text) else replace(row, plan=Plan())
        return row

    def relation(self, row: Row, name: str) -> Relation | None:
        declared = self.index.relation(row.model, name) if row.model else None
        if declared or row.orm is not Orm.DJANGO or (row.model and self.index.has_own(row.model, name)):
            return declared
        is_undeclared = not (row.model and row.model.source) and row.plan.names(name)
        is_reverse = name.endswith("_set") and not (row.model and name in self.index.columns(row.model))
        return (
            Relation(name, row.model, None, True, is_declared=False) if is_reverse or is_undeclared else None
        )

    def is_assigned(self, attribute: str) -> bool:
        """Code that sets an attribute itself, here or in a caller, has no need to load it."""
        if attribute in self.layout.assigned_attributes:
            return True
        if any(type(self.value(each)) is Row for each in self.layout.copied_to.get(attribute, ())):
            return True
        return bool(self.caller and self.caller.is_assigned(attribute))

    def _call(self, node: cst.Call) -> Traced | None:
        name = last_name(node)
        receiver = self.receiver(node)
        if type(receiver) is ByKey:
            return receiver.rows if name == "values" else None
        if type(receiver) is Rows and self._is_super(node) and not self.callee(node):
            return querysets.after(self, receiver, node)
        if type(receiver) is Rows and not self.manager_method(receiver, name):
            return querysets.after(self, receiver, node)
        if receiver is None and (found := querysets.begun(self, node) or self._wrapped(node)):
            return found
        function = self.callee(node)
        if function is None:
            return variables.default_queryset(self, node)
        made = self.returned_by(function, node, receiver)
        if type(receiver) is Rows and type(made) is Rows and not made.is_closed and not made.row.path:
            return replace(made, row=replace(made.row, queries=(node,)))
        return made

    def _wrapped(self, node: cst.Call) -> Traced | None:
        """`list(rows)` and its kin, and a manager's own `OrderQuerySet(self.model)`."""
        given = positional(node)
        if given and last_name(given[0]) == "model" and type(own := self.own) is Rows:
            made = self.model(node.func)
            return replace(own, managers=(made,) if made else (), is_manager=False)
        name = name_of(self.frame.value(node.func)) if given and dotted_name(node.func) else ""
        if name == "itertools.chain":
            rows = join(map(self.value, given))
            return rows.as_list() if type(rows) is Rows else None
        if name in standard.ITEM_WRAPPERS - {"enumerate"} or name in ("iter", "itertools.islice"):
            rows = self.value(given[0])
            return rows.as_list() if type(rows) is Rows else None
        return None

    @property
    def own(self) -> Traced | None:
        """What `self` is."""
        return (self.arguments or {}).get(self.frame.scope.receiver)

    @staticmethod
    def _is_super(node: cst.Call) -> bool:
        return type(node.func) is cst.Attribute and last_name(node.func.value) == "super"

    def receiver(self, node: cst.Call) -> Traced | None:
        if type(node.func) is not cst.Attribute:
            return None
        if self._is_super(node):
            return self.own
        owner = node.func.value
        found = self.value(owner)
        if found is None and type(owner) is cst.Attribute and last_name(node) in orms.QUERYSET_METHODS:
            return self._by_name(owner)
        return found

    def _by_name(self, node: cst.Attribute) -> Traced | None:
        """`event.items.filter(...)`, where nothing says what `event` is."""
        if self.value(node.value) is not None or self.is_assigned(node.attr.value):
            return None
        named = self.index.collections_named(node.attr.value)
        relation = named[0] if named else None
        if relation is None or relation.target is None or self.orm_of(relation.target) is not Orm.DJANGO:
            return None
        owner = Row(Orm.DJANGO, relation.owner, UNKNOWN_PLAN)
        rows = querysets.related(self, self._as_seen(owner, relation), relation, node)
        backs = ((each.back, ANYTHING) for each in named[1:] if each.back)  # any of them may be the owner
        return rows.loading(rows.row.plan.adding(backs)) if type(rows) is Rows else rows

    def spelled_out(self, node: cst.BaseExpression) -> tuple[Tracer, cst.BaseExpression]:
        """The expression that a name was given, if it was given only one."""
        found = only_value(self.frame, node)
        where = found and (self if found[0].scope is self.frame.scope else self.beside(found[0]))
        return (where, found[1]) if found and where else (self, node)

    def is_added_to(self, name: cst.Name) -> bool:
        methods = (call.func for call in self.layout.calls if type(call.func) is cst.Attribute)
        return any(last_name(method.value) == name.value for method in methods)

    # Models and their code

    def model(self, node: cst.BaseExpression) -> Model | None:
        known = self.frame.value(node)
        if type(known) is Class:
            return self.model_of(known.scope)
        _, made = self.spelled_out(node)
        if type(made) is cst.Call and last_name(made) in orms.USER_REFERENCES:
            return self.index.user
        if type(made) is cst.Call and last_name(made) == "get_model":
            return self.index.labelled(".".join(literal_text(each) or "?" for each in positional(made)))
        is_class = type(known) is External and known.name.rpartition(".")[2][:1].isupper()
        return self.index.foreign(name_of(known)) if is_class and "()" not in name_of(known) else None

    def model_of(self, scope: Scope) -> Model | None:
        return self.index.classes(scope.source).get(scope.qualified_name)

    def orm_of(self, model: Model) -> Orm | None:
        """By what the files that declare its fields import."""
        for each in self.index.lineage(model):
            if each.source is None and each.bases[0] in orms.DJANGO_BASES:
                return Orm.DJANGO
            if each.source and each.fields:
                if any(each.source.imports(name) for name in ("peewee", "tortoise")):
                    return Orm.PEEWEE if each.source.imports("peewee") else Orm.TORTOISE
                makers = [field.maker for field in each.fields.values()]
                if any(maker.endswith(("Column", "mapped_column", "elationship")) for maker in makers):
                    return Orm.SQLALCHEMY
                if any(maker.startswith("models.") and maker.endswith(("Field", "Key")) for maker in makers):
                    return Orm.DJANGO
        return None

    def row_of(self, known: Value | None) -> Row | None:
        """An instance whose query is out of sight."""
        model = self.model_of(known.scope) if type(known) is Instance and known.scope else None
        model = model and self.index.concrete(model)
        orm = model and self.orm_of(model)
        return Row(orm, model, UNKNOWN_PLAN) if orm else None

    def method(self, model: Model | None, name: str) -> Function | None:
        if model is None or model.source is None or not self.index.has_own(model, name):
            return None
        module = self.frame.module.program.module_of(model.source)
        kind = module.frame(module.scope).name(model.name)
        found = members.member(module, Instance(kind.scope), name) if type(kind) is Class else None
        return found if type(found) is Function else None

    def getter(self, row: Row, name: str) -> Function | None:
        """An annotation of the same name takes the place of a cached property."""
        found = None if row.plan.names(name) else self.method(row.model, name)
        return found if found and members.is_property(found) else None

    def manager_method(self, rows: Rows, name: str) -> Function | None:
        if name == "get_queryset" and type(self.own) is Rows:  # it has been applied already
            return None
        return next(filter(None, (self.method(each, name) for each in rows.managers)), None)

    def callee(self, node: cst.Call) -> Function | None:
        """The project's own function that a call runs."""
        name, receiver = last_name(node), self.receiver(node)
        if self._is_super(node):
            found = self.frame.target(node).callee
        elif type(receiver) is Row:
            return self.method(receiver.model, name)
        elif type(receiver) is Rows:
            return self.manager_method(receiver, name)
        else:
            found = self.frame.value(node.func)
        if type(found) is Class:
            found = members.member(self.frame.module, Instance(found.scope), "__init__")
        return found if type(found) is Function else None

    def enter(self, function: Function, call: cst.Call | None, receiver: Traced | None) -> Tracer | None:
        scope = function.scope
        is_cached = not (standard.CACHING_DECORATORS - standard.PROPERTY_DECORATORS).isdisjoint(
            scope.decorators
        )
        if self.depth >= _MAX_DEPTH or is_cached or any(each.frame.scope is scope for each in self._stack()):
            return None
        given = passed(function, call) if call else {}
        arguments = {name: self.value(node) for name, node in given.items()}
        known: dict[str, Value] = {}
        if scope.receiver and scope.receiver not in given:
            arguments[scope.receiver] = receiver
            if (
                isinstance(function.receiver, Class) == ("classmethod" in scope.decorators)
                and function.receiver
            ):
                known[scope.receiver] = function.receiver
        for parameter in scope.parameters:
            default = None if call and is_spread(call) else parameter.default
            node = given.get(parameter.name.value, default)
            # Flags settle which branches run, and a model or an object may be passed by name.
            value = self.frame.value(node) if type(node) is cst.Name else None
            is_given = parameter.name.value in given
            if (type(value) is Constant and last_name(node) in _FLAGS) or (
                isinstance(value, Class | Instance) and is_given
            ):
                known[parameter.name.value] = value
        return Tracer(self.frame.module.frame(scope, known, 1), arguments, self)

    def enter_with(self, method: Function, row: Row) -> Tracer | None:
        """A method that a library calls with a row."""
        inner = self.enter(method, None, None)
        names = [
            each.name.value for each in method.scope.parameters if each.name.value != method.scope.receiver
        ]
        return Tracer(inner.frame, {names[0]: row}, self) if inner and names else None

    def _stack(self) -> Iterator[Tracer]:
        """The calls that are under way."""
        tracer: Tracer | None = self
        while tracer:
            yield tracer
            tracer = tracer.caller if tracer.arguments is not None else None

    def returned_by(
        self, function: Function, call: cst.Call | None, receiver: Traced | None
    ) -> Traced | None:
        body = function.scope.body
        inner = self.enter(function, call, receiver) if body.returned and not body.is_generator else None
        return inner.returned() if inner else None

    def returned(self) -> Traced | None:
        returns = (step.node for step in self.frame.graph.reachable)
        return join(self.value(each.value) for each in returns if type(each) is cst.Return and each.value)
