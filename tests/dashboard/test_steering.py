"""What the page says of a run with a target, and what a person can do to it."""

import re

import pytest
from dashboard.staged import add, new_run, version
from playwright.sync_api import expect
from projects import PROSE, Project

from autoimprove.brief import Brief, Budget, Metric
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.report.page import document
from autoimprove.run import budget, finish
from autoimprove.run.records import Change, Feedback, Moment, Outcome

TRACEBACK = 'Traceback (most recent call last):\n  File "work.py", line 2\n    return `x`\n           ^^^\nKeyError'


def badges(page):
    return page.locator(".try .badge")


def test_undo_takes_back_a_keep_with_those_after_it_and_the_assistant_hears(project, page, url):
    project.prose().begin()
    versions = [PROSE.replace("really very ", ""), "Refunds take 30 days.\nJust ask us.\n", "Refunds: 30 days.\n"]
    for text in versions:
        project.attempt(text)
    page.goto(url)
    page.on("dialog", lambda question: question.accept())
    page.locator("#try-2 summary").click()
    page.get_by_role("button", name="Undo this and 1 later keep").click()
    expect(badges(page)).to_have_text(["undone", "undone", "kept"])
    expect(page.locator(".overview")).to_contain_text(re.compile(r"Gain so far\+9.5%.*Tries kept1 of 32 undone"))
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert project.read("docs/copy.txt") == versions[0]
    assert "undone by the user" in project.cli("status")

    project.write("docs/copy.txt", PROSE.replace("really ", "")).cli("try", "--fix", "-m", "put a word back")
    expect(badges(page)).to_have_text(["kept", "undone", "undone", "replaced"])
    expect(page.locator("#try-4 summary")).to_contain_text("fix of try 1")
    expect(page.locator(".lead")).to_contain_text("Gain so far+4.8%")


def test_a_finished_run_shows_each_changes_share_and_what_was_dropped(project, page):
    store = new_run(project.root)
    _, _, last = (add(store, reason="better", gain=gain) for gain in (0.2, 0.02, 0.4))
    store.mark(store.try_numbered(2), "dropped")
    changes = [
        Change(tries=[number], note=note, version="", share=share, added=2, removed=1, lines={"work.py": [(3, 4)]})
        for number, note, share in [(1, "a set", 0.38), (3, "<b>a cache</b>", 0.62)]
    ]
    verdict = Verdict(reason="better", gain=0.52, before=1.0, after=0.48)
    store.run.outcome = Outcome(outcome="improved", version=last.candidate, verdict=verdict, changes=changes)
    page.goto(document.write_report(store).as_uri())
    expect(badges(page)).to_have_text(["kept", "dropped", "kept"])
    expect(page.locator(".lead")).to_contain_text("The version of try 3 is in place, without try 2")
    expect(page.locator(".shares tr").last.locator("td")).to_have_text(
        ["3", "<b>a cache</b>", "62%", "+2 -1", "work.py:3-4"]
    )


def test_an_unproved_prompt_is_shown_as_in_place_with_no_gain_claimed(project, page):
    brief = Brief(metric=Metric(name="score", better="higher"))
    store = new_run(project.root, kind="prompt", brief=brief, baseline=Baseline(value=0.5))
    kept = add(store, reason="better", gain=0.2, before=0.5, after=0.6, interval=None)
    store.run.outcome = Outcome(outcome="unproved", version=kept.candidate, verdict=kept.verdict)
    page.goto(document.write_report(store).as_uri())
    expect(page.locator(".lead")).to_contain_text("UnprovedThe version of try 1 is in place, but no gain is claimed")
    assert (page.locator(".mark.good circle").count(), page.locator(".holdout").count()) == (1, 0)


def test_an_aborted_run_shows_that_its_keeps_were_not_delivered_and_that_notes_go_nowhere(project, page, url):
    project.prose().begin().attempt("Refunds: 30 days.\n")
    page.goto(url)
    page.locator("#try-1 summary").click()
    expect(page.get_by_placeholder("Note for the next proposal")).to_be_visible()
    finish.abort(project.root)
    expect(badges(page)).to_have_text(["not delivered"])
    expect(page.locator(".lead")).to_contain_text("AbortedThe original is in place")
    assert page.locator(".chart .best").evaluate("line => line.getBBox().height") == 0
    expect(page.locator(".tries > p")).to_contain_text("does not reach a later run")
    page.get_by_placeholder("no proposal will read it").fill("shorter still")
    page.keyboard.press("Enter")
    expect(page.locator(".status")).to_contain_text("Saved with this run only")


def test_a_keep_that_failed_the_holdout_is_set_apart_from_the_one_delivered(project, page):
    store = new_run(project.root, budget=Budget(iterations=9, usd=1.0))
    first, _, _ = (
        add(store, reason="better", gain=0.2),
        add(store, reason="better", gain=0.5),
        add(store, reason="crash"),
    )
    verdict = Verdict(reason="better", gain=0.2, interval=(0.1, 0.3), before=1.0, after=0.8)
    notes = [f"try 2 failed the holdout (crash): it raised\n{TRACEBACK}"]
    store.run.outcome = Outcome(outcome="improved", version=first.candidate, verdict=verdict, notes=notes, failed=[2])
    store.spend(2.5)
    page.goto(document.write_report(store).as_uri())
    expect(badges(page)).to_have_text(["crash", "failed holdout", "kept"])
    expect(page.locator(".lead")).to_contain_text("The version of try 1 is in place")
    line_top = page.locator(".chart .best").evaluate("line => line.getBBox().y")
    assert line_top == pytest.approx(float(page.locator(".mark.good circle").get_attribute("cy")))
    expect(page.locator(".legend span")).to_have_text(["kept", "failed holdout", "no score", "noise band", "holdout"])
    assert page.locator(".notice pre").inner_text() == TRACEBACK
    expect(page.locator(".meter").last).to_have_text("dollars$2.50 of $1.00")


def test_a_run_whose_minutes_run_out_says_to_finish(project, page, url, monkeypatch):
    new_run(project.root, budget=Budget(minutes=30))
    page.goto(url)
    expect(page.locator(".tries h2")).to_have_text("Waiting for the first try")
    now = budget.now()
    monkeypatch.setattr(budget, "now", lambda: Moment(now.wall + 3600, now.monotonic + 3600, now.boot))
    expect(page.locator(".run .notice")).to_have_text("spent: the budget's minutes are spent; run auto-improve finish")
    expect(page.locator("nav .state")).to_have_text("spent")
    expect(page.locator(".tries h2")).to_have_text("No tries")


def test_runs_in_a_subfolder_or_a_worktree_appear(project, page, url):
    page.goto(url)
    expect(page.locator(".empty")).to_contain_text(re.compile(f"{project.root}.*auto-improve init.*auto-improve demo"))
    inner = Project(project / "site/copy").prose(goal="In a subfolder").begin()
    expect(page.locator("h1")).to_have_text("In a subfolder")
    inner.finish()
    project.prose(goal="In a worktree").committed().cli("start", "--worktree")
    expect(page.locator("nav a")).to_contain_text([f"in ../{project.root.name}-auto-improve-1", "in site/copy"])
    page.get_by_role("link", name="In a worktree").click()
    Project(project.root.with_name(f"{project.root.name}-auto-improve-1")).prose(goal="In a worktree").attempt(
        "30 days"
    )
    page.locator("#try-1 summary").click()
    expect(page.locator("ins")).to_have_text("+30 days")


def test_a_runs_number_is_its_address(project, page, url):
    new_run(project.root, goal="The first"), new_run(project.root)
    for name, title in (("001", "The first"), ("7", "No such run"), ("1", "The first")):
        page.goto(f"{url}/#{name}")
        expect(page.locator("h1")).to_have_text(title)


def test_a_double_click_is_one_thumb_which_can_be_taken_back_and_hides_no_note(project, page, url):
    project.prose().begin()
    for words in (4, 3, 2, 1):
        project.attempt("30 days" + " so" * words, "a long idea " * 40)
    for number in (1, 2, 3):
        project.store.add_feedback(Feedback(number=number, thumb="up", note="keep the tone" if number == 1 else ""))
    page.goto(url)
    flag = page.locator("#try-1 .flag").bounding_box()
    assert flag["x"] + flag["width"] < page.locator("#try-1 .gain").bounding_box()["x"]
    page.locator("#try-4 summary").click()
    page.get_by_label("Thumbs up on try 4").dblclick(delay=200)
    expect(page.locator("#try-4 .given li")).to_have_text(["Thumbs up"])
    page.get_by_label("Thumbs down on try 4").click()
    expect(page.locator("#try-4 .given li")).to_have_text(["Thumbs down"])
    assert "keep the tone" in project.cli("status")
    page.get_by_label("Thumbs down on try 4").click()
    expect(page.locator("#try-4 .given li")).to_have_count(0)
    assert [given.number for given in project.store.feedback()] == [1, 2, 3]


def test_changed_words_and_line_ends_are_marked(project, page):
    store, filler = new_run(project.root), " ".join(f"word{number}" for number in range(3000))
    edits = [
        (f"We do not pay. {filler} Ask us\n", f"We do pay. {filler} Ask them\n", ["not ", "us", "them"]),
        ("one\ntwo\n", "one\r\ntwo\r\n", ["LF", "LF", "CRLF", "CRLF"]),
        ("one two three", "one two\nthree four", [" ", "LF", " four"]),
        ("all of this\n", "something else\n", []),
    ]
    for before, after, _ in edits:
        add(store, text=after, against=store.keep_version(version(before)))
    page.goto(document.write_report(store).as_uri())
    for number, (_, after, marked) in enumerate(edits, 1):
        page.locator(f"#try-{number} summary").click()
        expect(page.locator(f"#try-{number} ins")).to_have_count(len(after.splitlines()))
        assert page.locator(f"#try-{number} mark").all_text_contents() == marked


def test_a_diff_that_failed_to_load_can_be_loaded_again(project, page, url):
    add(new_run(project.root))
    page.route("**/diff", lambda route: route.abort(), times=1)
    page.goto(url)
    page.locator("#try-1 summary").click()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("ins")).to_have_text("+x = 1")
