"""`run --candidates` with several targets."""

import pytest

from autoimprove.propose import loop
from autoimprove.run.session import opened

LONG = "keep this and several words that add nothing\n"


@pytest.fixture
def search(project):
    project.write("a.txt", LONG).write("b.txt", LONG)
    project.brief(target=["a.txt", "b.txt"], metric="words", oracle={"must_keep": ["keep this"]}).begin()
    project.write("ideas/1/a.txt", "keep this\n")

    def search():
        with opened(project.root, "run") as session:
            loop.search(session, loop.Plan(candidates=project / "ideas"), lambda line: None)
        return [(made.note, made.verdict.reason) for made in project.store.tries()]

    return search


@pytest.mark.parametrize("with_a_copy_of_the_other", [False, True])
def test_a_gain_in_one_target_adds_to_the_keep_in_another(project, search, with_a_copy_of_the_other):
    project.write("ideas/2/b.txt", "keep this and more\n")
    if with_a_copy_of_the_other:
        project.write("ideas/2/a.txt", LONG)
    assert search() == [("1", "better"), ("2", "better")]
    assert (project.read("a.txt"), project.read("b.txt")) == ("keep this\n", "keep this and more\n")


def test_resuming_skips_what_was_judged_though_the_incumbent_has_moved_on(project, search):
    project.write("ideas/2/a.txt", "keep this too\n").write("ideas/3/b.txt", "keep this and more\n")
    judged = search()
    project.write("ideas/4/b.txt", "keep this too\n")
    assert search() == [*judged, ("4", "better")]
    assert [reason for _, reason in judged] == ["better", "worse", "better"]
