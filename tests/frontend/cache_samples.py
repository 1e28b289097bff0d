"""A small project in which findings hang on other files in every way that the analysis knows."""

from frontend_samples import BROKEN, CLEAN, ENDLESS_RETRY, NO_TIMEOUT, ping_with


def job(imports, call="fetch(key)"):
    return f"{imports}\n\n\ndef run(keys):\n    for key in keys:\n        {call}\n"


def send(arguments):
    return f"import requests\n\n\ndef send(url):\n    return requests.get({arguments})\n"


def model(name, field, imports="", base="models.Model"):
    return f"from django.db import models\n{imports}\n\n\nclass {name}({base}):\n    {field}\n"


def listing(loop, read):
    return (
        f"from shop.models import Order\n\n\ndef show():\n    for order in {loop}:\n        print({read})\n"
    )


UNTIMED, TIMED = send("url"), send("url, timeout=5")
CLIENT = "from .transport import send\n\n\ndef fetch(key):\n    return send(f'/items/{key}')\n"
JOB = job("from shop.client import fetch")
REDIS = job("import redis\n\nclient = redis.Redis()", "client.get(key)")
COMMIT = """\
from sqlalchemy import select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Item(Base):
    __tablename__ = "item"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column()


def rename(session: Session):
    for item in session.scalars(select(Item)).all():
        print(item.name)
        session.commit()
"""
KEY = 'buyer = models.ForeignKey("auth.User", on_delete=models.CASCADE)'
NAME = "buyer = models.TextField()"
LINE = 'order = models.ForeignKey("shop.Order", on_delete=models.CASCADE, related_name="{}")'
OLD_REDIS, NEW_REDIS = (f'[[package]]\nname = "redis"\nversion = "{each}"\n' for each in ("7.0", "8.0"))

# What each file may hold; None is no file. The first of each is how the project starts.
# Files come in pairs, so that the second finds in memory what the first has read.
VERSIONS = {
    "pyproject.toml": [
        "",
        '[project]\ndependencies = ["looplint"]\n',
        '[project]\ndependencies = ["redis<8"]\n',
        '[tool.looplint]\nsource-roots = ["shop"]\n',
        '[tool.looplint]\nper-file-ignores = { "jobs/b.py" = ["LL301"] }\nfixes = { timeout = 7 }\n',
        '[tool.looplint]\nrequest-functions = ["shop.client.fetch"]\nextend-select = ["strict"]\n',
    ],
    "requirements.txt": [None, "redis==7.0\n", "redis==8.0\n"],
    "requirements/base.txt": [None, "redis==7.0\n"],
    "uv.lock": [None, OLD_REDIS, NEW_REDIS],
    "shop/__init__.py": ["", "from .client import *\n", None],
    "shop/transport.py": [UNTIMED, TIMED, BROKEN, None],
    "shop/transport/__init__.py": [None, TIMED, UNTIMED],
    "shop/client.py": [CLIENT, CLEAN, f"# moved down\n{CLIENT}", None],
    "shop/base.py": [model("Base", KEY), model("Base", NAME), None],
    "shop/models.py": [
        model("Order", "total = models.IntegerField()", "from .base import Base", "Base"),
        model("Order", KEY),
        model("Order", NAME),
    ],
    "billing/models.py": [None, model("Line", LINE.format("lines")), model("Line", LINE.format("rows"))],
    "jobs/a.py": [JOB, job("from shop import fetch"), CLEAN],
    "jobs/b.py": [JOB, job("from transport import send", "send(key)"), None],
    "jobs/c.py": [NO_TIMEOUT, ping_with("requests.get(url)  # noqa"), ENDLESS_RETRY],
    "jobs/d.py": [ENDLESS_RETRY, BROKEN, None],
    "jobs/transport.py": [None, UNTIMED, TIMED],
    "jobs/commit1.py": [COMMIT],
    "jobs/commit2.py": [COMMIT],
    "jobs/redis1.py": [REDIS],
    "jobs/redis2.py": [REDIS],
    "shop/buyers1.py": [listing("Order.objects.all()", "order.buyer.email")],
    "shop/buyers2.py": [listing("Order.objects.all()", "order.buyer.email")],
    "shop/lines1.py": [listing("Order.objects.all()", "list(order.lines.all())")],
    "shop/lines2.py": [listing("Order.objects.all()", "list(order.lines.all())")],
    "sessions.py": [None, "Session = sessionmaker(expire_on_commit=False)\n", CLEAN],
    "plain.py": [CLEAN, f"{CLEAN}# edited\n"],
}
START = {name: versions[0] for name, versions in VERSIONS.items() if versions[0] is not None}
