"""A check in a long run must be known to depend on all that it reads when it runs alone."""

from collections import defaultdict
from pathlib import Path

import pytest
from cache_samples import START
from frontend_samples import CHECKOUT

from looplint.cache.results import traced_check
from looplint.cache.validity import Validity
from looplint.config import Options, SettingsFinder
from looplint.discovery import Discovery
from looplint.engine import new_workspace
from looplint.selection import Selection, parse_selectors


def unrecorded(folder):
    """For each file, the questions that it asks alone, and that a shared journal does not lead to."""
    finder = SettingsFinder(Options(Selection(parse_selectors(["ALL"]))), isolated=True)
    shared, validity = new_workspace(), Validity()
    nodes, asked, missing = [], defaultdict(list), {}
    for target in Discovery(finder).targets([str(folder)]):
        page = traced_check(target, shared).page
        nodes += page.nodes
        for asker, node in page.links:
            asked[nodes[asker]].append(nodes[node])
        reached = [nodes[each] for each in page.starts]
        seen = set(reached)
        for node in reached:
            reached += set(asked[node]) - seen
            seen.update(asked[node])
        alone = traced_check(target, new_workspace()).page
        answers = {alone.nodes[number]: answer for number, answer in alone.answers}
        assert {question: validity.present_answer(question) for question in answers} == answers
        missing[target.path] = answers.keys() - seen - {("file", str(Path(target.path).absolute()))}
    assert missing
    return {path: questions for path, questions in missing.items() if questions}


def test_the_sample_project(project):
    project.write(START)
    assert unrecorded(project.root) == {}


@pytest.mark.parametrize("folder", ["fixtures/shop", "tests/libraries/django_shop"])
def test_projects_whose_files_share_helpers_and_models(project, folder):
    source = CHECKOUT / folder
    for copy in ("", "_again"):  # the second of each pair finds in memory what the first has read
        files = (each.relative_to(source.parent) for each in source.rglob("*.py"))
        project.write(
            {each.with_stem(each.stem + copy): (source.parent / each).read_bytes() for each in files}
        )
    assert unrecorded(project.root) == {}
