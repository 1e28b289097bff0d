"""Databases and caches: what reaches the server, and how to ask once for many keys.

`__iter__` is what happens when a lazy query is iterated, measured or tested.
"""

import re
from dataclasses import replace

from looplint.libraries.api import DATA, SAME, Api, Library, Role, Timeout, below, spelled

ROW = "<row>"
BULK = "bulk"  # the query takes many keys, so a loop that sends it works in chunks
PREFETCHED = "prefetched"
READS_FIRST = "reads first"  # a write that begins by looking for the row

MANAGER = "django.db.models.Manager()"
QUERYSET = "django.db.models.QuerySet()"
RELATED = "django.RelatedManager()"  # `row.x_set`, where the rows may be loaded already
QUERY = "sqlalchemy.orm.Query()"
SESSION = "sqlalchemy.orm.Session()"
SELECT = "sqlalchemy.select()"
DB_API = "dbapi."
CURSOR = "dbapi.Cursor()"
ASYNCPG = "asyncpg.Connection()"
COLLECTION = "pymongo.collection.Collection()"
REDIS = "redis.Redis()"
PIPELINE = "redis.Redis().pipeline()"

_PURE = Api(Role.PURE)
_LAZY = Api(Role.PURE, SAME)
_STORE = Api(Role.STORE)

_DJANGO_READ = Api(
    Role.QUERY,
    batch="load the rows before the loop, with `in_bulk(ids)` or `filter(...__in=keys)`",
)
_DJANGO_ROW = replace(_DJANGO_READ, returns=ROW)
_DJANGO_COUNT = Api(
    Role.QUERY,
    DATA,
    batch="ask once before the loop, with `annotate(...)` on the outer query or `filter(...__in=keys)`",
)
_NARROWING = """filter exclude order_by annotate alias distinct values values_list select_related only defer
    select_for_update using reverse iterator aiterator union raw extra dates"""


def _django_queries(owner: str) -> dict[str, Api]:
    return {
        **below(owner, f"all get_queryset {_NARROWING}", Api(Role.PURE, QUERYSET)),
        f"{owner}.prefetch_related": Api(Role.PURE, QUERYSET, adds=PREFETCHED),
        f"{owner}.none": _PURE,
        **below(owner, "get first last latest earliest aget afirst alast alatest aearliest", _DJANGO_ROW),
        **below(owner, "count exists aggregate contains acount aexists aaggregate acontains", _DJANGO_COUNT),
        **below(owner, "in_bulk ain_bulk", Api(Role.QUERY, adds=BULK)),
        **below(owner, "create get_or_create update_or_create bulk_create bulk_update acreate", _STORE),
    }


_DJANGO = {
    **_django_queries(MANAGER),
    **_django_queries(QUERYSET),
    **_django_queries(RELATED),
    **below(RELATED, "all get_queryset count exists contains first acount aexists", _PURE),
    **below(QUERYSET, "update delete aupdate adelete", _STORE),
    **below(QUERYSET, "__iter__ __getitem__", _DJANGO_READ),
    **below("django.shortcuts", "get_object_or_404 get_list_or_404 aget_object_or_404", _DJANGO_READ),
    "django.db.models.Model().refresh_from_db": Api(
        Role.QUERY, batch="load all the rows again in one query, with `filter(pk__in=ids)`"
    ),
    "django.db.models.*": _PURE,
    **below(
        "django.core.cache.cache",
        "get aget has_key get_or_set aget_or_set",
        Api(Role.QUERY, batch="read all the keys before the loop, with `get_many(keys)`"),
    ),
    **below("django.core.cache.cache", "get_many aget_many", Api(Role.QUERY, adds=BULK)),
    **below("django.core.cache.cache", "set add delete incr decr set_many delete_many", _STORE),
    "django.db.connection.cursor": Api(Role.PURE, CURSOR),
}

_IN = "load the rows before the loop, with `where(column.in_(keys))`"
_ALCHEMY_READ = Api(Role.QUERY, batch=_IN)
_SQLALCHEMY = {
    **below("", "sqlalchemy.* sqlalchemy.func.* sqlalchemy.orm.*", _PURE),
    **below("", f"{SELECT}.* sqlalchemy.update().* sqlalchemy.insert().* sqlalchemy.delete().*", _LAZY),
    f"{SESSION}.query": Api(Role.PURE, QUERY),
    **below(SESSION, "get get_one refresh", _ALCHEMY_READ),
    **below("flask_sqlalchemy.SQLAlchemy()", "get_or_404 first_or_404 one_or_404", _ALCHEMY_READ),
    f"{SESSION}.merge": Api(
        Role.STORE,
        batch="load the rows that exist before the loop, with `where(column.in_(keys))`, or use an upsert",
        adds=READS_FIRST,
    ),
    **below(SESSION, "execute exec scalar scalars", replace(_ALCHEMY_READ, runs_sql=True)),
    **below(SESSION, "commit flush rollback", _STORE),
    **below(SESSION, "add add_all delete close", Api(Role.LOCAL)),
    **below(
        QUERY,
        """filter filter_by where order_by group_by having join outerjoin options limit offset distinct
        select_from with_entities with_for_update yield_per""",
        _LAZY,
    ),
    **below(QUERY, "exists subquery scalar_subquery cte", _PURE),
    **below(
        QUERY,
        "__iter__ __getitem__ all first one one_or_none scalar count get get_or_404 first_or_404 one_or_404",
        _ALCHEMY_READ,
    ),
    **below(QUERY, "update delete", _STORE),
    **below("sqlalchemy.create_engine()", "connect begin", Api(Role.STORE, SESSION)),
}

_SQL = Api(
    Role.QUERY,
    CURSOR,
    batch="read all the rows in one statement, with `IN (...)` or a join",
    runs_sql=True,
)
_ASYNCPG = Timeout(
    none_removes=False, from_client=True, cure="pass `timeout=` here, or `command_timeout=` when connecting"
)
_DRIVERS = {
    "sqlite3.connect": Api(Role.LOCAL, CURSOR),
    **below(
        "",
        "psycopg.connect psycopg2.connect pymysql.connect MySQLdb.connect mysql.connector.connect",
        Api(Role.REQUEST, CURSOR),
    ),
    f"{CURSOR}.cursor": _LAZY,
    f"{CURSOR}.execute": _SQL,
    **below(CURSOR, "executemany executescript commit rollback", _STORE),
    **below(CURSOR, "fetchone fetchmany fetchall", Api(Role.TAKE)),
    **below(
        "asyncpg",
        "connect create_pool",
        Api(Role.REQUEST, "asyncpg.Connection()", Timeout(("command_timeout",), is_for_later=True)),
    ),
    f"{ASYNCPG}.prepare": Api(Role.REQUEST, "asyncpg.PreparedStatement()"),
    **below(
        "asyncpg.PreparedStatement()",
        "fetch fetchrow fetchval",
        Api(Role.QUERY, batch="read all the rows at once, with `= ANY($1)` or `fetchmany`"),
    ),
    "asyncpg.Connection().acquire": Api(Role.WAIT, SAME),
    **below(
        ASYNCPG,
        "execute fetch fetchrow fetchval",
        replace(_SQL, returns=None, timeout=_ASYNCPG, batch="read all the rows at once, with `= ANY($1)`"),
    ),
}

_MONGO_TIMEOUT = Timeout(
    ("timeoutMS", "socketTimeoutMS", "maxTimeMS", "max_time_ms"),
    in_milliseconds=True,
    also_cuts=("watch",),
    zero_removes=True,
    from_client=True,
    in_address=True,
    cure="pass `timeoutMS=` to the client",
)
_MONGO_READ = Api(
    Role.QUERY,
    timeout=_MONGO_TIMEOUT,
    batch='read all the documents before the loop, with `{"$in": keys}`',
)
_MONGO = {
    "pymongo.MongoClient": Api(Role.PURE, timeout=replace(_MONGO_TIMEOUT, from_client=False)),
    "pymongo.timeout": Api(Role.DEADLINE),
    **below(
        "pymongo.MongoClient()", "get_database get_default_database", Api(Role.PURE, "pymongo.Database()")
    ),
    "pymongo.Database().get_collection": Api(Role.PURE, COLLECTION),
    f"{COLLECTION}.find": Api(Role.PURE, "pymongo.Cursor()"),
    **below("pymongo.Cursor()", "sort limit skip batch_size", _LAZY),
    **below("pymongo.Cursor()", "__iter__ to_list", replace(_MONGO_READ, timeout=None)),
    **below(COLLECTION, "find_one aggregate count_documents distinct", _MONGO_READ),
    **below(
        COLLECTION,
        """insert_one insert_many update_one update_many replace_one delete_one delete_many bulk_write
        find_one_and_update find_one_and_replace find_one_and_delete""",
        Api(Role.STORE, timeout=_MONGO_TIMEOUT),
    ),
}

_REDIS_POOL = Timeout(("socket_timeout",), default_since=("redis", "8.0.0"))
_REDIS_URL = replace(_REDIS_POOL, in_address=True)
_REDIS_CLIENT = replace(_REDIS_POOL, position=4, held_by=(("connection_pool", None),))
_REDIS_WAITS = tuple("blpop brpop brpoplpush blmove blmpop bzpopmin bzpopmax xread xreadgroup pubsub".split())
_REDIS_CALL = Timeout(
    (), from_client=True, also_cuts=_REDIS_WAITS, cure="pass `socket_timeout=` to the client, or to its pool"
)
_REDIS_READ = Api(Role.QUERY, DATA, _REDIS_CALL)
_REDIS_WRITE = replace(_STORE, timeout=_REDIS_CALL)
_REDIS = {
    "redis.Redis": Api(Role.PURE, "redis.Redis()", _REDIS_CLIENT),
    **below("redis", "from_url Redis.from_url", Api(Role.PURE, "redis.Redis()", _REDIS_URL)),
    "redis.ConnectionPool": Api(Role.PURE, timeout=_REDIS_POOL),
    "redis.ConnectionPool.from_url": Api(Role.PURE, "redis.ConnectionPool()", _REDIS_URL),
    "django_redis.get_redis_connection": Api(Role.PURE, "redis.Redis()"),
    "redis.Redis().*": _REDIS_WRITE,
    **below("redis.Redis()", "close aclose", _STORE),
    **below("redis.Redis()", "pipeline pubsub lock scan_iter hscan_iter sscan_iter register_script", _PURE),
    "redis.Redis().get": replace(_REDIS_READ, batch="read all the keys before the loop, with `mget(keys)`"),
    **below(
        "redis.Redis()",
        """hget hgetall hmget hexists hkeys hlen exists ttl pttl type strlen smembers sismember scard llen
        lrange lindex zscore zrank zcard zcount zrange zrevrange zrangebyscore zrevrangebyscore zrevrank hvals
        getrange getbit bitcount pfcount xlen xrange xrevrange geopos __getitem__""",
        replace(_REDIS_READ, batch="queue the reads on one `pipeline()`, and execute it after the loop"),
    ),
    **below("redis.Redis()", "mget keys scan hscan sscan zscan", replace(_REDIS_READ, adds=BULK)),
    **below(
        "redis.Redis()", "lpop rpop spop zpopmin zpopmax rpoplpush lmove", Api(Role.TAKE, DATA, _REDIS_CALL)
    ),
    **below(
        "redis.Redis()",
        "blpop brpop bzpopmin bzpopmax brpoplpush blmove xread xreadgroup",
        Api(Role.TAKE, DATA, blocks=True),
    ),
    f"{PIPELINE}.*": Api(Role.LOCAL, batch="execute one pipeline after the loop, or use `mget(keys)`"),
    "redis.Redis().pipeline().execute": _REDIS_WRITE,
}

PEEWEE_MODEL = "peewee.Model"
TORTOISE_MODEL = "tortoise.Model"
_PEEWEE_READ = Api(Role.QUERY, batch=_IN)
_TORTOISE_READ = replace(_DJANGO_READ, needs_await=True)
_OTHER_ORMS = {
    f"{PEEWEE_MODEL}.select": Api(Role.PURE, "peewee.Select()"),
    **below(PEEWEE_MODEL, "get get_by_id get_or_none __getitem__", _PEEWEE_READ),
    **below("peewee.Select()", "where join order_by group_by limit offset dicts tuples", _LAZY),
    **below("peewee.Select()", "__iter__ get get_or_none first count exists scalar execute", _PEEWEE_READ),
    **below(TORTOISE_MODEL, "filter exclude all", Api(Role.PURE, "tortoise.QuerySet()")),
    **below(TORTOISE_MODEL, "get get_or_none exists first", _TORTOISE_READ),
    f"{TORTOISE_MODEL}().fetch_related": replace(
        _TORTOISE_READ, batch="load them for all the rows, with `prefetch_related` or `fetch_for_list`"
    ),
    **below("tortoise.QuerySet()", f"all limit offset prefetch_related {_NARROWING}", _LAZY),
    **below("tortoise.QuerySet()", "get get_or_none first count exists", _TORTOISE_READ),
    **below("tortoise.QuerySet()", "__await__ __iter__", _DJANGO_READ),
}

LIBRARY = Library(
    calls=_DJANGO | _SQLALCHEMY | _DRIVERS | _MONGO | _REDIS | _OTHER_ORMS,
    aliases={
        **spelled("django.db.models.query.QuerySet", "django.db.models.QuerySet"),
        **spelled("sqlalchemy.sql sqlalchemy.sql.expression sqlalchemy.future sqlmodel", "sqlalchemy"),
        **spelled(
            """sqlalchemy.Session sqlalchemy.orm.session.Session sqlalchemy.ext.asyncio.AsyncSession
            sqlalchemy.orm.sessionmaker() sqlalchemy.ext.asyncio.async_sessionmaker()
            sqlalchemy.Connection sqlalchemy.engine.Connection""",
            "sqlalchemy.orm.Session",
        ),
        **spelled("flask_sqlalchemy.SQLAlchemy().session", SESSION),
        **spelled(
            "sqlalchemy.orm.object_session sqlalchemy.orm.Session.object_session", "sqlalchemy.orm.Session"
        ),
        **spelled("flask_sqlalchemy.SQLAlchemy().select", "sqlalchemy.select"),
        **spelled(
            """sqlite3.Connection sqlite3.Cursor psycopg.Connection psycopg.Cursor psycopg.AsyncConnection
            psycopg2.extensions.connection psycopg2.extensions.cursor pymysql.Connection""",
            "dbapi.Cursor",
        ),
        **spelled("asyncpg.Pool asyncpg.pool.Pool", "asyncpg.Connection"),
        **spelled("pymongo.AsyncMongoClient motor.motor_asyncio.AsyncIOMotorClient", "pymongo.MongoClient"),
        **spelled("redis.StrictRedis redis.client.Redis redis.RedisCluster", "redis.Redis"),
        **spelled("redis.asyncio aioredis valkey", "redis"),
        "redis.Valkey": "redis.Redis",
        **spelled("redis.BlockingConnectionPool redis.connection.ConnectionPool", "redis.ConnectionPool"),
        "pymongo.database.Database": "pymongo.Database",
        "tortoise.models.Model": TORTOISE_MODEL,
    },
    attributes={
        f"{QUERYSET}.<next>": ROW,
        **spelled(f"{QUERYSET}.[:] {QUERY}.[:]", SAME),
        **spelled("pymongo.MongoClient().* pymongo.MongoClient().[]", "pymongo.Database()"),
        **spelled("pymongo.Database().* pymongo.Database().[]", COLLECTION),
        "django.core.cache.caches.[]": "django.core.cache.cache",
        "django.db.connections.[]": "django.db.connection",
    },
)

MANAGER_ATTRIBUTES = frozenset({"objects", "_default_manager", "_base_manager"})
ASKS_SESSION_FIRST = frozenset({f"{SESSION}.get", f"{SESSION}.get_one", f"{QUERY}.get"})
ENDS_QUERY = frozenset({"in_bulk", "aggregate", "first", "last", "one", "one_or_none"})
MODEL_ATTRIBUTES = frozenset({"model", "model_class", "model_cls", "_model"})
# No other library has these, so they show what an unknown receiver is.
SIGNATURE_METHODS = {
    **spelled("select_related prefetch_related values_list select_for_update", QUERYSET),
    **spelled("refresh_from_db arefresh_from_db", "django.db.models.Model()"),
    **spelled("filter_by get_or_404", QUERY),
    **spelled("first_or_404 one_or_404", "flask_sqlalchemy.SQLAlchemy()"),
    "fetch_related": f"{TORTOISE_MODEL}()",
}
# These show a collection if they are given a dict, and the next a client in a file that imports redis.
MONGO_METHODS = frozenset({"find_one", "count_documents"})
REDIS_METHODS = frozenset(
    "hget hgetall hmget hexists smembers sismember scard lrange llen zscore zcard".split()
)
# One of these, called on an attribute anywhere in a file, shows that it holds a Redis client.
REDIS_SIGNATURES = REDIS_METHODS | {"scan_iter", "hset", "sadd", "zadd", "lpush", "rpush", "setex"}
SESSION_NAMES = frozenset({"session", "db_session", "sess", "db"})
SQL_METHODS = frozenset({"execute", "exec", "scalar", "scalars", "fetch", "fetchrow", "fetchval"})
# The same class method means different things by the ORM that the file imports.
MODEL_BASES = {"peewee": PEEWEE_MODEL, "tortoise": TORTOISE_MODEL}
CONTENT_TYPES_MODEL = "model_class"  # the method of Django's `ContentType` that gives its model
MIGRATION_MODULES = ("django.db.migrations", "alembic.op")
MIGRATION_NAMES = frozenset({"migrations", "alembic"})  # of a module, or of one of the two folders above it
MIGRATION_STEPS = frozenset({"upgrade", "downgrade", "migrate"})  # where they are given a version
# Loaders also alter tables, to switch keys and triggers off, so only a change of shape counts.
ALTERS_TABLE = re.compile(r"(?i)\balter\s+table\s+\S+\s+(?:rename|(?:add|drop|alter)\s+column)\b")
MIGRATION_REGISTRY = "apps"
