from markdown_suites import findings_in


def test_a_poll_is_named_after_the_reading_and_not_the_arithmetic_on_it():
    code = """
import time
import numpy as np

def settle(oven, target):
    while np.abs(oven.temperature() - target) > 0.5:
        time.sleep(1)
"""
    (finding,) = findings_in(code, {"LL102"})
    assert finding.message.startswith("the loop polls `oven.temperature()` ")
