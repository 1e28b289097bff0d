"""How ORMs declare relations, and how a query says what to load with its rows."""

from enum import Enum, auto


class Orm(Enum):
    DJANGO = auto()
    SQLALCHEMY = auto()
    PEEWEE = auto()
    TORTOISE = auto()


class Shape(Enum):
    """What a field declares."""

    MANY_TO_ONE = auto()
    ONE_TO_ONE = auto()
    MANY_TO_MANY = auto()
    GENERIC_ONE = auto()
    GENERIC_MANY = auto()
    MAPPED = auto()  # SQLAlchemy's `relationship`, which may be any of these


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# By how the name of the field's class ends, which most subclasses keep. The first that fits counts.
FIELD_ENDINGS = {
    "GenericForeignKey": Shape.GENERIC_ONE,
    "GenericRelation": Shape.GENERIC_MANY,
    "ForeignKey": Shape.MANY_TO_ONE,
    "ForeignKeyField": Shape.MANY_TO_ONE,
    "ParentalKey": Shape.MANY_TO_ONE,
    "OneToOneField": Shape.ONE_TO_ONE,
    "ManyToManyField": Shape.MANY_TO_MANY,
    "relationship": Shape.MAPPED,
    "Relationship": Shape.MAPPED,
}
MODEL_SIGNS = (
    "models.Model",
    "django.db",
    "Column(",
    "Mapped[",
    "elationship",
    "peewee",
    "tortoise",
    "on_delete",
)
COLUMN_ENDINGS = ("Field", "Column", "mapped_column", "deferred")
MANAGER_ENDINGS = ("Manager", "as_manager", "from_queryset")
# Values of SQLAlchemy's `lazy=`. With any other, reading the attribute sends nothing.
LAZY_STRATEGIES = ("select", True)
QUERY_STRATEGY = "dynamic"
COLLECTION_TYPES = _words("list List set Set dict Dict Sequence DynamicMapped WriteOnlyMapped")

USER_REFERENCES = _words("AUTH_USER_MODEL get_user_model")
USER_BASES = _words("AbstractUser AbstractBaseUser")
STOCK_USER = "User"
# The relations of Django's own models and mixins: each target, and whether there are many.
STOCK_RELATIONS = {
    **{
        f"django.{name}": {"groups": ("django.Group", True), "user_permissions": ("django.Permission", True)}
        for name in ("User", "AbstractUser", "PermissionsMixin")
    },
    "django.Group": {"permissions": ("django.Permission", True)},
    "django.Permission": {"content_type": ("django.ContentType", False)},
}
DJANGO_BASES = frozenset({"django.Model", "django.AbstractBaseUser", *STOCK_RELATIONS})

# Methods that give the same rows, or some of them, with the same things loaded.
KEEPS_ROWS = {
    Orm.DJANGO: _words(
        "all filter exclude order_by distinct using reverse alias extra select_for_update get_queryset"
    ),
    Orm.SQLALCHEMY: _words(
        """filter filter_by where order_by group_by having join outerjoin distinct select_from offset limit
        with_for_update yield_per execution_options populate_existing params slice"""
    ),
    Orm.PEEWEE: _words("where order_by limit offset distinct paginate join switch filter"),
    Orm.TORTOISE: _words("all filter exclude order_by distinct limit offset using_db"),
}
QUERYSET_METHODS = KEEPS_ROWS[Orm.DJANGO] | _words(
    "select_related prefetch_related only defer annotate iterator"
)
STREAMS = _words("iterator aiterator")
GIVES_LIST = _words("all fetchall fetchmany unique scalars paginate")  # SQLAlchemy's
GIVES_ROW = _words(
    """get first last latest earliest aget afirst alast alatest aearliest one one_or_none scalar_one
    scalar_one_or_none get_or_404 first_or_404 one_or_404 get_or_none get_by_id"""
)
GIVES_VALUES = _words("values values_list dates datetimes with_entities dicts tuples")
GIVES_NUMBER = _words("count exists contains aggregate acount aexists acontains aaggregate scalar")
# Django answers these from what was prefetched.
USES_PREFETCH = _words("count exists contains acount aexists acontains")
USES_ORDERED_PREFETCH = _words("first afirst")
RUNS_STATEMENT = _words("execute exec scalars stream stream_scalars paginate")
STARTS_QUERY = {Orm.PEEWEE: _words("select filter"), Orm.TORTOISE: _words("all filter exclude")}
# These hand on the rows of their first argument.
PAGE_MAKERS = _words("Paginator paginate_queryset filter_queryset")
PAGE_PARTS = _words("page get_page object_list items")
# These call their `key=` for each item, and the next their first argument.
KEYED_WALKERS = _words("sorted min max itertools.groupby")
MAPPERS = _words("map filter")
LISTED_ROWS = "object_list"  # where Django's list views keep what `get_queryset` gave
LOADS_AFTERWARDS = _words("prefetch_related_objects aprefetch_related_objects fetch_for_list")
# With a relation loaded ahead, these fail, lock more rows, or give something else.
UPSET_BY_LOADING = {
    Orm.DJANGO: _words("select_for_update only defer union intersection difference"),
    Orm.SQLALCHEMY: _words("with_entities with_only_columns union union_all from_self from_statement"),
}
WRITES_ROWS = _words("save create update delete get_or_create update_or_create bulk_create bulk_update")
AWAITED_WRITES = frozenset(f"a{name}" for name in WRITES_ROWS if "_" in name)  # the others are common words

# SQLAlchemy's options. After these a relation sends no query of its own; the next only lead on to others.
LOADERS = _words("joinedload selectinload subqueryload contains_eager raiseload noload")
PATH_OPTIONS = _words("defaultload lazyload immediateload")
COLUMN_OPTIONS = _words("load_only defer undefer undefer_group with_expression with_loader_criteria")
# Code that looks at these uses what is loaded already, and queries only as a fallback.
LOADED_STATE = _words(
    "_prefetched_objects_cache fields_cache is_cached __dict__ unloaded inspect AttributeError"
)
# These fill a relation in with no query.
SETTERS = _words("setattr set_committed_value")
FIELD_SETTER = "set_cached_value"

LIST_VIEWS = _words("ListAPIView ListCreateAPIView ModelViewSet ReadOnlyModelViewSet ListModelMixin")
VIEW_PACKAGES = ("django.", "rest_framework.")
# A view that has one of these may load more after its `get_queryset`.
VIEW_HOOKS = ("filter_queryset", "paginate_queryset", "get_serializer")
# Serializer fields that read the key column, and leave the related row alone.
KEY_FIELDS = _words("PrimaryKeyRelatedField HyperlinkedRelatedField")
ROWLESS_FIELDS = _words("HyperlinkedIdentityField HiddenField")
TEXT_FIELDS = _words("StringRelatedField CharField")
