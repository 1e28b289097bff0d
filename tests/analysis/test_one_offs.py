"""Every rule that leaves migrations and tests alone knows them by the same marks."""

import pytest
from markdown_suites import findings_in

SOURCE = """
import logging
import requests
from django.db import models

class Order(models.Model):
    customer = models.ForeignKey("Customer", on_delete=models.PROTECT)

def convert(order_ids):
    for code in order_ids:
        print(Order.objects.get(code=code))
    for order in Order.objects.all():
        print(order.customer)
    for code in order_ids:
        Order.objects.create(code=code)
    for code in order_ids:
        print(code, Order.objects.get(code="first"))
    for code in order_ids:
        requests.get(f"https://example.com/{code}", timeout=5)
    for code in order_ids:
        convert(code)
        logging.info("converted %s", code)
"""
CODES = {"LL401", "LL402", "LL403", "LL404", "LL405", "LL407"}


def reported(path, heading="", signature="convert(order_ids)"):
    source = heading + SOURCE.replace("convert(order_ids)", signature)
    return {each.code for each in findings_in(source, CODES, path)}


@pytest.mark.parametrize(
    "path", ["shop/orders.py", "shop/bird_migrations.py", "migrations/shop/api/orders.py"]
)
def test_other_code_is_reported(path):
    assert reported(path) == CODES


@pytest.mark.parametrize(
    "path", ["shop/migrations.py", "shop/migrations/0002_order_ids.py", "alembic/versions/a1.py"]
)
def test_a_migration_is_known_by_its_path(path):
    assert reported(path) == set()


@pytest.mark.parametrize("heading", ["from django.db import migrations", "from alembic import op"])
def test_a_migration_is_known_by_its_imports(heading):
    assert reported("shop/orders.py", heading) == set()


@pytest.mark.parametrize(
    ("signature", "expected"),
    [
        ("upgrade(version, order_ids)", set()),
        ("upgrade(customer, order_ids)", CODES),
        ("convert(apps, order_ids)", set()),
    ],
)
def test_a_migration_is_known_by_its_signature(signature, expected):
    assert (
        reported("shop/orders.py", "def model(apps): return apps.get_model('shop.Order')", signature)
        == expected
    )


@pytest.mark.parametrize(
    ("path", "heading", "expected"),
    [
        ("shop/test_orders.py", "import pytest", set()),
        ("shop/tests.py", "from django.test import TestCase", set()),
        ("shop/testing/mixins.py", "from unittest import TestCase", set()),
        ("shop/testing/samples.py", "", CODES),
        ("shop/blood_tests.py", "", CODES),
        ("shop/orders.py", "import unittest", CODES),
    ],
)
def test_a_test_is_known_by_its_name_and_its_code(path, heading, expected):
    assert reported(path, heading) == expected
