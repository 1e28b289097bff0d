"""Every rule that leaves migrations alone knows them by the same marks."""

import pytest
from markdown_suites import findings_in

SOURCE = """
import logging
import requests
from django.db import models

class Order(models.Model):
    customer = models.ForeignKey("Customer", on_delete=models.PROTECT)

def convert(codes):
    for code in codes:
        print(Order.objects.get(code=code))
    for order in Order.objects.all():
        print(order.customer)
    for code in codes:
        Order.objects.create(code=code)
    for code in codes:
        print(code, Order.objects.get(code="first"))
    for code in codes:
        requests.get(f"https://example.com/{code}", timeout=5)
    for code in codes:
        logging.info("converted %s", code)
"""
CODES = {"LL401", "LL402", "LL403", "LL404", "LL405", "LL407"}


def reported(path, heading=""):
    return {each.code for each in findings_in(heading + SOURCE, CODES, path)}


@pytest.mark.parametrize(
    "path", ["shop/orders.py", "shop/bird_migrations.py", "migrations/shop/api/orders.py"]
)
def test_other_code_is_reported(path):
    assert reported(path) == CODES


@pytest.mark.parametrize(
    "path", ["shop/migrations.py", "shop/migrations/0002_codes.py", "alembic/versions/a1.py"]
)
def test_a_migration_is_known_by_its_path(path):
    assert reported(path) == set()


@pytest.mark.parametrize("heading", ["from django.db import migrations", "from alembic import op"])
def test_a_migration_is_known_by_its_imports(heading):
    assert reported("shop/orders.py", heading) == set()
