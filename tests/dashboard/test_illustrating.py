"""Image runs, started and steered from the page, against scripted models."""

import re
import threading
import time
from pathlib import Path

import pytest
from dashboard.staged import dashboard
from fake_models import Answer, FakeModels
from image.drawn import svg
from image.world import World, painted
from playwright.sync_api import expect

from autoimprove import bundled
from autoimprove.brief import Budget
from autoimprove.dashboard.server import serve_in_background
from autoimprove.errors import BudgetSpent, Failure
from autoimprove.illustrate import driver, job, trouble
from autoimprove.run import lock, runs
from autoimprove.run.session import quiet


class Held(World):
    """After the original subject, a drawing waits until it is let through."""

    def __init__(self, *plans):
        super().__init__(*plans)
        self.waiting, self.may_draw = threading.Event(), threading.Event()

    def draw(self, subject):
        if self.mutations:
            self.waiting.set()
            assert self.may_draw.wait(90)
        return super().draw(subject)


@pytest.fixture
def models(monkeypatch):
    with FakeModels(World()) as server:
        server.point(monkeypatch)
        yield server
        if isinstance(server.script, Held):
            server.script.may_draw.set()


def begun(project, subject, **options):
    return job.begin(project.root, job.ImageOptions(subject, **options), Budget(iterations=3))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def fill_form(page, subject):
    button(page, "New illustration").click()
    page.get_by_label("Subject").fill(subject)


def delivers(project, subject):
    """The page shows the ledger, which is written a moment before the files are."""
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        if [path.read_bytes() for path in project.root.glob("results/*/best.png")] == [painted(subject)]:
            lock.wait(project.store.folder)
            return True
        time.sleep(0.05)
    return False


def test_the_form_starts_a_run_and_a_thumbs_down_reaches_the_mutator(project, page, url, models):
    project.write("style.yaml", (bundled.FOLDER / "style.yaml").read_text().replace("state: 1:1", "state: 16:9"))
    models.script = world = Held(["a no_text", "b no_blobs", "c no_text"], ["d", "e no_text", "f no_text"])
    page.goto(url)
    fill_form(page, "--a boat; $(touch x) no_text")
    page.get_by_label("Placement").select_option(label="empty state (16:9)")
    button(page, "Start").click()
    expect(page.locator(".eyebrow")).to_contain_text(re.compile("running.*empty-state"))
    page.get_by_label("Note on variant 00").fill("the hull is too plain")
    page.get_by_label("Thumbs down on variant 00").click()
    expect(page.locator(".given")).to_have_text("the hull is too plain")
    world.may_draw.set()
    expect(page.locator(".eyebrow .state")).to_have_text("improved")
    assert world.drawn[0] == "--a boat; $(touch x) no_text"
    assert "thumbs down; the hull is too plain" in world.mutations[1]

    page.get_by_label("Note on variant 02a").fill("try it at night")
    page.get_by_label("Thumbs down on variant 02a").click()
    expect(page.locator(".champion h2")).to_have_text("Best image: variant 03a")
    expect(page.locator(".eyebrow .state")).to_have_text("improved")
    assert "thumbs down; try it at night" in world.mutations[2] and "turned it down" in world.mutations[2]

    page.get_by_label("Thumbs down on variant 02a").click()  # taken back, after the image has been replaced
    expect(page.locator(".champion h2")).to_have_text("Best image: variant 02a")
    expect(page.locator(".eyebrow .state")).to_have_text("improved")
    assert delivers(project, "d")


def test_a_capped_run_is_stopped_resumed_and_paused_when_the_dashboard_ends(project, page, models):
    models.script = world = Held()
    with dashboard(project) as url:
        page.goto(url)
        fill_form(page, "a boat no_text")
        page.get_by_label("Iterations").fill("50")
        page.get_by_label("Dollar cap").fill("1.5")
        button(page, "Start").click()
        expect(page.locator(".meter").last).to_contain_text("of $1.50")
        assert world.waiting.wait(90)
        button(page, "Stop").click()
        expect(button(page, "Stopping…")).to_be_disabled()
        expect(page.locator(".run .notice")).to_have_text("stopped: on request")
        assert delivers(project, "a boat no_text")
        world.waiting.clear()
        button(page, "Resume").click()
        assert world.waiting.wait(90)
    world.may_draw.set()
    lock.wait(project.store.folder)
    assert project.store.run.is_open and len(world.mutations) < 3


def test_cancel_while_starting_leaves_no_run_and_the_form_as_it_was(project, page, url, models):
    page.goto(url)
    fill_form(page, "a boat")
    page.get_by_label("Placement").select_option("empty-state")
    page.get_by_label("Generator").select_option("openai")
    page.get_by_label("Dollar cap").fill("0.5")
    posts = []
    page.route(lambda address: "check" in address, lambda route: None)  # never answered
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    button(page, "Start").click()
    expect(button(page, "Starting…")).to_be_visible()
    button(page, "Cancel").click()
    with page.expect_response("**/illustrate"):
        button(page, "New illustration").click()
    expect(button(page, "Start")).to_be_enabled()
    typed = page.locator("dialog form").evaluate("form => [...new FormData(form).values()]")
    assert typed == ["a boat", "empty-state", "openai", "10", "0.5"]
    assert page.request.post(posts[0], data={"subject": "a boat", "placement": "", "iterations": 1}).ok
    assert (len(posts), list(runs.every(project.root)), models.calls) == (1, [], [])


def test_the_forms_errors_are_in_its_own_words(project, page, url):
    page.goto(url)
    fill_form(page, " ")
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_have_text("the subject is empty")
    page.get_by_label("Subject").fill("a boat")
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_have_text(re.compile(r"^GEMINI_API_KEY is not set((?!--).)*$"))


def test_a_wrong_key_is_named_by_a_later_dashboard_and_the_run_resumes(project, page, models):
    models.script = [Answer("API key not valid. Please pass a valid API key.", status=400)]
    with pytest.raises(Failure):
        driver.drive(begun(project, "a boat"), quiet)
    models.script = World()
    page.goto(serve_in_background(project.root, 0))
    expect(page.get_by_role("alert")).to_contain_text(re.compile("API key not valid.*check GEMINI_API_KEY"))
    expect(page.locator(".tries h2")).to_have_text("No tries")
    button(page, "Resume").click()
    expect(page.locator(".eyebrow .state")).to_have_text("right first time")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert delivers(project, "a boat")
    assert "the first image passed every check" in (project.store.folder / "report.md").read_text().lower()


def test_a_service_that_hangs_or_fails_is_named_for_as_long_as_it_does(project, page, url, models, monkeypatch):
    monkeypatch.setattr(trouble, "SLOW_SECONDS", 0.2)
    monkeypatch.setenv("AUTO_IMPROVE_RETRY_SECONDS", "20")
    world, turn = World(), threading.Semaphore(0)

    def script(call):
        assert not call.wants_image or turn.acquire(timeout=90)
        return Answer("The model is overloaded.", status=503) if len(models.calls) == 1 else world(call)

    models.script = script
    running = threading.Thread(target=driver.drive, args=(begun(project, "a boat"), quiet), daemon=True)
    running.start()
    page.goto(url)
    for said in (r"no answer yet from gemini:\S+ after \d+ s", "HTTP 503: The model is overloaded.; retrying"):
        expect(page.get_by_role("alert")).to_contain_text(re.compile(said))
        turn.release()
    running.join()
    expect(page.locator(".eyebrow .state")).to_have_text("right first time")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_subject_that_is_always_blocked_stops_early_and_says_to_reword(project, page, url, models):
    models.script = world = World(["unsafe 1", "unsafe 2", "mute"])
    with pytest.raises(BudgetSpent) as stopped:
        driver.drive(begun(project, "unsafe"), quiet)
    assert len(world.drawn) == 4 and "reword" in stopped.value.next_step
    page.goto(url)
    expect(page.locator(".run .notice")).to_contain_text(re.compile("blocked for safety.*reword the subject"))
    expect(page.locator(".eyebrow .state")).to_have_text("no image")
    expect(button(page, "Resume")).to_have_count(0)


def test_any_image_can_be_chosen_and_taken_away(project, page, url, models):
    models.script = World(["a boat at sea", "a red boat no_text no_blobs at sea", "shows_subject"])
    driver.drive(store := begun(project, "a red boat no_text at sea"), quiet)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(url)
    expect(page.locator("#try-2 .subject del")).to_have_text(["red ", "no_text "])
    expect(page.locator("#try-3 .subject ins")).to_have_text(["no_blobs "])
    expect(page.locator("#try-4 summary")).to_have_text("no points without the subject")
    page.get_by_label("Choose variant 01b as best").click()
    expect(page.locator(".champion")).to_contain_text(re.compile(f"variant 01b, your choice.*results/{store.id}"))
    with page.expect_download() as download:
        page.get_by_text("Download PNG").click()
    button(page, "Copy subject").click()
    expect(button(page, "Copied")).to_be_visible()
    subject = page.evaluate("navigator.clipboard.readText()")
    assert Path(download.value.path()).read_bytes() == painted(subject) and "no_blobs" in subject
    expect(page.locator(".eyebrow .state")).to_have_text("no improvement")
    assert delivers(project, subject)
    page.goto((store.folder / "report.html").as_uri())
    expect(page.locator(".champion h2")).to_contain_text("variant 01b")


def test_an_svg_is_downloaded_as_it_was_judged(project, page, url):
    project.write("a.svg", svg())
    driver.drive(begun(project, "a boat", generator="assistant"), quiet, drawings=[project / "a.svg"])
    page.goto(url)
    with page.expect_download() as download:
        page.get_by_text("Download SVG").click()
    assert download.value.suggested_filename == "best.svg"
    assert Path(download.value.path()).read_bytes() == next(project.root.glob("results/*/best.svg")).read_bytes()
