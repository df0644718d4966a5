import re
from urllib.parse import urlsplit

import pytest
from dashboard.staged import add, dashboard, long_run, new_run
from image.world import painted
from playwright.sync_api import expect

from autoimprove.brief import Brief, Budget, Metric
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.report import final
from autoimprove.report.page import document
from autoimprove.run.records import Feedback, Outcome

MARKUP = "</script><!--<img src=x onerror=document.title='ran'>{style}"
JOB = {"subject": MARKUP, "style": "", "placement": "blog-hero", "generator": "gemini", "folder": "."}


def image_run(root):
    store = new_run(root, kind="image", goal=MARKUP, baseline=None, targets=[], details=JOB)
    (store.folder / "images").mkdir()
    for name in ("a.png", "images/01a.source"):
        (store.folder / name).write_bytes(painted("a boat"))
    results = {"no_text": False, "no_blobs": True, "thin_outlines": None}
    checks = [{"name": name, "passed": passed, "reason": MARKUP} for name, passed in results.items()]
    details = {"image": "a.png", "subject": MARKUP, "aim": MARKUP, "score": 1, "of": 2, "checks": checks}
    add(store, MARKUP, "better", round=1, details=details | {"label": "01a"})
    add(store, MARKUP, "tie", round=1, details=details | {"label": "01b"})
    blocked = {"label": "01c", "subject": "x", "image": None, "checks": []}
    add(store, MARKUP, "blocked", round=1, why="safety block", details=blocked)
    return store


def test_a_run_shows_as_it_happens_and_nothing_is_lost_to_a_restart_or_a_reload(project, page):
    project.prose()
    with dashboard(project) as url:
        page.goto(url)
        expect(page.locator("h1")).to_have_text("No runs yet")
        project.begin().attempt("Refunds take 30 days.\nJust ask us.\n", "cut the filler")
        page.get_by_text("cut the filler", exact=True).click()
        expect(page.locator("ins")).to_have_text(["+Refunds take 30 days."])
        page.get_by_label("Note on try 1").fill("half typed")
        project.attempt("Ask us.\n", "drop the term")
        expect(page.locator(".try .badge")).to_have_text(["incorrect", "kept"])
        expect(page.get_by_label("Note on try 1")).to_be_focused()
    expect(page.locator(".connection")).to_have_text("Reconnecting")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Not saved: the dashboard is not running")).to_be_visible()
    expect(page.get_by_label("Note on try 1")).to_have_value("half typed")
    project.attempt("Refunds take 30 days.\n", "while it was down")
    project.finish()
    with dashboard(project, urlsplit(url).port):
        for _ in range(2):
            expect(page.locator(".try .note")).to_have_text(["while it was down", "drop the term", "cut the filler"])
            expect(page.locator(".lead")).to_contain_text("Gain on the holdout+81.0%words 21 → 4")
            expect(page.locator(".meter").first).to_have_text("iterations3 of 20")
            page.reload()


def test_everything_can_be_done_from_the_keyboard(project, page, url):
    older, store = new_run(project.root, goal="The older run"), new_run(project.root)
    add(store, "first", "better", 0.2), add(store, "second", gain=-0.1), add(older)
    page.goto(url)
    expect(page.locator(".try")).to_have_count(2)
    for key in ("j", "j", "k", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#try-1 ins")).to_have_text("+x = 1")
    for key in ("Tab", "Tab", *"jk", "Tab", "Space"):  # the diff, which scrolls; the note; thumbs up
        page.keyboard.press(key)
    expect(page.get_by_label("Thumbs up on try 1")).to_have_attribute("aria-pressed", "true")
    assert store.feedback() == [Feedback(id=1, number=1, thumb="up", note="jk")]
    page.get_by_label("Kept only").press("Space")
    expect(page.locator(".try:visible")).to_have_count(1)
    page.get_by_role("button", name="New illustration").press("Enter")
    expect(page.get_by_label("Subject")).to_be_focused()
    for key in ("Escape", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("The older run")


def test_the_chart_chains_gains_and_pins_a_disaster_to_its_edge(project, page, url):
    store = new_run(project.root)
    add(store, "half", "better", 0.5), add(store, "slow", gain=-20.0), add(store, "wrong", "incorrect")
    winner = add(store, "half again", "better", 0.5, round=1)
    add(store, "judged beside it", "worse", 0.1, round=1, against=winner.incumbent)
    page.goto(url)
    expect(page.locator(".lead")).to_contain_text("Gain so far+75.0%")
    zero = page.locator(".grid.zero").evaluate("line => line.getBBox().y")
    beside, half, again = (zero - float(dot.get_attribute("cy")) for dot in page.locator(".mark circle").all())
    assert (again / half, beside / half) == pytest.approx((0.75 / 0.5, 0.55 / 0.5))
    assert half > 50 and page.locator(".whisker").count() == 4 and page.locator(".band").bounding_box()["height"]
    page.locator(".mark.bad").dispatch_event("click")
    expect(page.locator(".try[open] .note")).to_have_text("wrong")


def test_a_long_run_lists_its_newest_tries_in_whole_rounds_and_the_rest_on_request(project, page, url):
    store = new_run(project.root)
    with store.transaction():
        for number in range(120):
            add(store, gain=-0.1, round=number // 8 + 1)
    page.goto(url)
    expect(page.locator(".try")).to_have_count(104)
    assert page.locator(".mark").count() == 120
    page.get_by_role("button", name="Show 16 earlier tries").click()
    assert page.locator(".try .number").all_text_contents() == [str(number) for number in range(120, 0, -1)]


def test_a_prompt_run_shows_its_score_as_measured_and_the_examples_that_moved(project, page, url):
    brief = Brief(metric=Metric(name="score", better="higher"))
    store = new_run(project.root, kind="prompt", brief=brief, baseline=Baseline(value=0.5, detectable=0.2))
    moved = {"fixed": ["set.jsonl:3 a refund", MARKUP], "broken": ["set.jsonl:9 a greeting"]}
    for _ in range(2):
        add(store, "a rule", "better", 1.0, before=0.4, after=0.8, details=moved)
    page.goto(url)
    expect(page.locator(".lead")).to_contain_text("Score so far0.80")
    page.locator("#try-1").get_by_text("fixed 2, broke 1").click()
    expect(page.locator(".moved li")).to_contain_text(["a refund", MARKUP, "a greeting"])


def test_dark_mode_and_a_narrow_window(project, page, url):
    code, images = long_run(project.root, 30), image_run(project.root)
    add(code, "long" * 80, why="wide" * 200, text="x" * 900)
    page.goto(url)
    expect(page.locator(".variant")).to_have_count(3)
    assert len({card.bounding_box()["y"] for card in page.locator(".variant").all()}) == 1
    shades = "() => ['backgroundColor', 'color'].map(n => +getComputedStyle(document.body)[n].match(/\\d+/)[0])"
    paper, ink = page.evaluate(shades)
    page.emulate_media(color_scheme="dark")
    dark_paper, dark_ink = page.evaluate(shades)
    assert min(paper, dark_ink) > 200 and max(ink, dark_paper) < 50
    page.set_viewport_size({"width": 340, "height": 700})
    for store, opener in ((images, ".rest summary"), (code, "#try-31 summary")):
        page.goto(f"{url}/#{store.id}")
        page.locator(opener).first.click()
        expect(page.locator("pre.diff, .rest[open]")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_the_report_is_one_file_in_which_text_stays_text(project, page):
    store = new_run(project.root, goal=MARKUP)
    add(store, MARKUP, "incorrect", text=f"{MARKUP}\n++ b/x\n", why=MARKUP, notes=[MARKUP])
    store.add_feedback(Feedback(number=1, thumb="down", note=MARKUP))
    verdict = Verdict(reason="within-noise", gain=0.01, interval=(-0.02, 0.04), before=1.0, after=0.99)
    store.run.outcome = Outcome(outcome="no-improvement", version=store.run.original, verdict=verdict)
    report = (store.folder / final.publish(store).data["page"]).rename(project / "moved.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    page.locator("summary").click()
    for selector in ("h1", ".note", ".why", ".given", ".body > p:nth-of-type(2)"):
        expect(page.locator(selector)).to_have_text(MARKUP)
    expect(page.locator("ins")).to_have_text([f"+{MARKUP}", "+++ b/x"])
    expect(page.locator(".lead")).to_contain_text(re.compile("No real improvement.*2.0% to \\+4.0%"))
    expect(page.locator(".notice")).to_contain_text("the weaker check")
    assert (page.locator("img, form").count(), page.locator(".holdout").count(), len(requests)) == (0, 1, 1)


def test_the_page_says_what_was_checked_and_sets_an_unverified_try_apart(project, page):
    store = new_run(project.root)
    add(store, reason="unverified", why="nothing reached line 7"), add(store, reason="incorrect")
    kept = add(store, reason="better", gain=0.2, checked=["40 inputs"], notes=["empty lists are slower"])
    verdict = Verdict(reason="better", gain=0.2, before=1.0, after=0.8, checked=["400 inputs", MARKUP])
    store.run.outcome = Outcome(outcome="improved", version=kept.candidate, verdict=verdict)
    page.goto(document.write_report(store).as_uri())
    expect(page.locator(".evidence li")).to_have_text(["400 inputs", MARKUP])
    expect(page.locator(".notice").first).to_have_text("try 3: empty lists are slower")
    expect(page.locator(".try .badge.caution")).to_have_text(["unverified"])
    page.locator("#try-3 summary").click()
    expect(page.locator("#try-3 .checked li")).to_have_text(["40 inputs"])


def test_a_paused_image_run_is_offered_to_resume_only_within_its_caps(project, page):
    store = image_run(project.root)
    page.goto(document.write_report(store).as_uri())
    expect(page.locator(".notice")).to_contain_text(f"--resume {store.id}")
    store.run.budget = Budget(iterations=1)
    page.goto(document.write_report(store).as_uri())
    expect(page.locator(".notice")).to_have_text("spent: the budget's iterations are spent; run auto-improve finish")


def test_an_image_report_carries_its_pictures_and_checks(project, page):
    page.goto(document.write_report(image_run(project.root)).rename(project / "moved.html").as_uri())
    expect(page.locator(".variant header strong")).to_have_text(["1/2", "1/2", "no score"])
    expect(page.locator("#try-1 .reasons li:visible")).to_have_text(f"no text {MARKUP}")
    expect(page.locator("#try-1 summary")).to_have_text("1 passed · 1 not run")
    expect(page.locator("#try-3")).to_contain_text("safety block")
    expect(page.locator(".champion .badge")).to_have_text("no text")
    page.locator("#try-1 .picture").click()
    expect(page.locator(".zoom img")).to_have_js_property("naturalWidth", 320)
    expect(page.locator(".zoom b")).to_have_text("variant 01a · 1/2 · best")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".zoom b")).to_have_text("variant 01b · 1/2 · tie")
    page.keyboard.press("ArrowRight")  # past the one with no image
    expect(page.locator(".zoom b")).to_contain_text("variant 01a")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("img")).to_have_count(3)


def test_a_report_of_big_diffs_keeps_the_kept_and_the_newest(project, page, monkeypatch):
    store = new_run(project.root)
    add(store, reason="better", gain=0.1), add(store), add(store)
    monkeypatch.setattr(document, "DIFF_ALLOWANCE", 1)
    page.goto(document.write_report(store).as_uri())
    for row in page.locator("summary").all():
        row.click()
    expect(page.locator(".body > div")).to_contain_text(["+x = 3", "Left out", "+x = 1"])
