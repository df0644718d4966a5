import http.client
import json
import socket
from urllib.parse import urlsplit

import psutil
import pytest
from claude_client import Claude, conversation, use
from dashboard.staged import add, new_run

from autoimprove.dashboard import server
from autoimprove.errors import Failure
from autoimprove.run import lock
from autoimprove.run.records import Feedback

JSON = {"content-type": "application/json"}
ORDER = {"subject": "a boat", "placement": "blog-hero", "iterations": 1}


def ask(url, path, body=None, headers=JSON):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=90)
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    connection.request("GET" if body is None else "POST", path, data, {**headers, "connection": "close"})
    return connection.getresponse()


def event(stream, name):
    """The id and data of the next event of this name."""
    while stream.readline() != f"event: {name}\n".encode():
        assert not stream.isclosed()
    event_id, data = (stream.readline().decode().strip().partition(": ")[2] for _ in range(2))
    return event_id, json.loads(data)


def test_it_listens_on_loopback_only(url):
    sockets = [s for s in psutil.Process().net_connections() if s.status == "LISTEN"]
    assert [s.laddr.ip for s in sockets if s.laddr.port == urlsplit(url).port] == ["127.0.0.1"]


def test_a_taken_port_is_an_error_unless_it_is_the_default(project, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(Failure, match=f"port {port}: it is in use"):
            server.serve_in_background(project.root, port)
        monkeypatch.setattr(server, "PORT", port)
        assert ask(server.serve_in_background(project.root, port), "/").status == 200


def test_a_foreign_host_is_refused(url):
    for host, status in {"example.invalid": 400, "127.0.0.1.example.invalid": 400, "localhost:9000": 200}.items():
        assert ask(url, "/", headers={"host": host}).status == status


def test_only_the_pages_own_posts_are_accepted(project, url):
    add(store := new_run(project.root))
    path = f"/runs/{store.id}/1/feedback"
    foreign = [{**JSON, "origin": origin} for origin in ("http://example.invalid", "null", "http://127.0.0.1:1")]
    for headers in [*foreign, {"content-type": "text/plain"}, {}]:
        assert ask(url, path, {"thumb": "up"}, headers).status == 403
        for other in ("/illustrate", f"/runs/{store.id}/1/undo", f"/runs/{store.id}/stop", f"/runs/{store.id}/resume"):
            assert ask(url, other, ORDER, headers).status == 403
    assert not store.feedback()
    assert ask(url, path, {"thumb": "up"}, {**JSON, "origin": url}).status == 200
    assert "frame-ancestors 'none'" in ask(url, "/").headers["content-security-policy"]


def test_feedback_is_stored_while_a_command_is_at_work_and_alters_nothing_else(project, url):
    add(store := new_run(project.root), gain=0.1)
    before = store.run, store.tries()
    with lock.held(store.folder, "try"):
        assert ask(url, f"/runs/{store.id}/1/feedback", {"thumb": "down", "note": " trop laid 🙁 "}).status == 200
    store.reload()
    assert store.feedback() == [Feedback(id=1, number=1, thumb="down", note="trop laid 🙁")]
    assert (store.run, store.tries()) == before


def test_bad_feedback_gets_a_reason_and_stores_nothing(project, url):
    add(store := new_run(project.root))
    for body in [
        {},
        {"note": " "},
        {"thumb": "sideways"},
        {"thumb": "best"},
        {"note": "x" * 5000},
        {"score": 1},
        b"{",
        b'{"note":"\xff"}',
    ]:
        answer = ask(url, f"/runs/{store.id}/1/feedback", body)
        assert answer.status == 400 and answer.read()
    assert [ask(url, f"/runs/{store.id}/{n}/feedback", {"thumb": "up"}).status for n in (0, 2, 10**30)] == [404] * 3
    assert b"no run 9-x" in ask(url, "/runs/9-x/1/feedback", {"thumb": "up"}).read()
    assert not store.feedback() and not (store.folder.parent / "9-x").exists()


def test_the_form_cannot_name_a_command(url):
    for extra in [{"generator": "command"}, {"command": "true"}, {"subject": "a\0b"}, {"iterations": 0}]:
        answer = ask(url, "/illustrate", ORDER | extra)
        assert answer.status == 400 and next(iter(extra)) in answer.read().decode()
    assert (
        ask(url, "/illustrate", ORDER | {"usd": 0}).read() == b"the dollar cap must be more than 0, or empty for none"
    )


def test_only_pictures_inside_the_runs_folder_are_served(project, url):
    store = new_run(project.root, kind="image")
    project.write("outside.png", b"private")
    (store.folder / "link.png").symlink_to(project / "outside.png")
    (store.folder / "drawing.svg").write_text("<svg/>")
    (store.folder / "own.png").write_bytes(b"picture")
    names = ["../../../outside.png", str(project / "outside.png"), "link.png", "drawing.svg", "ledger.sqlite", None]
    for name in [*names, "own.png"]:
        answer = ask(url, f"/runs/{store.id}/{add(store, details={'image': name}).number}/picture")
        assert answer.status == (404 if name in names else 200)
    assert (answer.read(), answer.headers["content-type"]) == (b"picture", "image/png")
    assert ask(url, "/runs/../1/picture").status == 400


def test_a_stream_carries_on_from_its_last_event_with_nothing_lost_or_repeated(project, url):
    add(store := new_run(project.root), "first")
    store.add_feedback(Feedback(number=1, note="seen"))
    with ask(url, f"/events?run={store.id}") as stream:
        event(stream, "run")
        add(store, "second")
        cursor, update = event(stream, "run")
    assert [made["note"] for made in update["tries"]] == ["second"]
    add(store, "third")
    store.add_feedback(Feedback(number=1, note="missed"))
    with ask(url, f"/events?run={store.id}", headers={"last-event-id": cursor}) as stream:
        update = event(stream, "run")[1]
    assert [item["note"] for item in update["tries"] + update["feedback"]] == ["third", "seen", "missed"]


def test_a_damaged_run_does_not_hide_the_others(project, url):
    damaged, sound = new_run(project.root), new_run(project.root)
    (damaged.folder / "ledger.sqlite").write_bytes(b"not a database" * 100)
    with lock.held(sound.folder, "try"), ask(url, "/events") as stream:
        assert [run["state"] for run in event(stream, "runs")[1]["runs"]] == ["running", "unreadable"]
    with ask(url, f"/events?run={damaged.id}") as stream:
        assert "not a database" in event(stream, "unreadable")[1]


def test_feedback_reaches_an_assistant_that_drives_the_loop(project, url):
    project.prose().begin().attempt("Refunds take 30 days.\nJust ask us.\n", "shorten")
    ask(url, f"/runs/{project.store.id}/1/feedback", {"thumb": "down", "note": "too curt"})
    assert "thumbs down; too curt" in project.write("docs/copy.txt", "30 days.\n").cli("try", "-m", "more")
    assert project.json("status")["feedback"] == ["on try 1 (shorten): thumbs down; too curt"]


def test_feedback_reaches_the_next_proposal_of_the_real_claude_client(project, url, tmp_path):
    project.prose(budget={"iterations": 2}).begin().attempt("Refunds take 30 days.\nJust ask us.\n", "shorten")
    ask(url, f"/runs/{project.store.id}/1/feedback", {"thumb": "down", "note": "too curt"})
    turns = use("Read", file_path="docs/copy.txt"), use("Write", file_path="docs/copy.txt", content="30 days.\n")
    with Claude(tmp_path / "home", conversation(*turns, "cut")) as claude:
        project.spawn("run", "--agent", "claude", env=claude.environment).communicate(timeout=300)
    assert "on try 1 (shorten): thumbs down; too curt" in claude.calls[0].user
    assert project.store.count() == 2
