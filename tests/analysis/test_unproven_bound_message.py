from markdown_suites import findings_in

_DRAIN = """
def drain(store):
    while True:
        row = store.oldest()
        assert row.is_sound
        if row.is_last:
            return
"""


def test_an_assertion_is_not_named_as_the_way_out():
    [finding] = findings_in(_DRAIN, {"LL109"})
    assert finding.message == "nothing limits how long the loop runs if `row.is_last` does not end it"
