from markdown_suites import findings_in

SOURCE = """
from django.db import models

class Parcel(models.Model):
    sender = models.ForeignKey("Sender", on_delete=models.PROTECT)
    route = models.ForeignKey("Route", on_delete=models.PROTECT)

def label(parcel, name):
    print(name, parcel.route)

def labels():
    for parcel in Parcel.objects.all():
        label(parcel, parcel.sender)
"""


def test_a_call_is_named_where_it_loads_more_than_its_argument():
    [finding] = findings_in(SOURCE, {"LL402"})
    assert finding.message.startswith("`label(...)` loads `sender` and `route` ")
