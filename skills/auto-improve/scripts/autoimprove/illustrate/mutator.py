"""One call to a text model for an iteration's three subjects."""

from autoimprove.errors import Failure
from autoimprove.illustrate.history import History, Variant
from autoimprove.illustrate.judge.checks import Answer, ImageChecker
from autoimprove.models import Model, find_json
from autoimprove.report.figures import one_line

RECENT = 9
REWORD = "to go on, reword the subject and begin a new run"
SYSTEM = """You rewrite the subject text that an image generator is given, so that its image passes yes/no checks.
The style text is frozen and is always sent with the subject. The image must still show the original subject.
Describe what is there and where, in at most 80 words: generators tend to draw whatever is named, even after "no".
Reply with one JSON object:
{"variants": [{"aim": "the aim you were given", "change": "what you changed, in a few words", "subject": "..."}]}"""
MODES = {
    "targeted": "Each variant changes one thing in the best subject, for its aim, and keeps the rest word for word. "
    "Variants with the same aim take different approaches.",
    "structural": "Structural mode: small edits have stalled. Keep the concept, and give each variant a new "
    "composition, with other objects, viewpoint or layout, in which its aim would not fail.",
    "different": "The best image passes every check, but a person turned it down. Keep the concept, and make each "
    "variant clearly different from it and from the others, following the feedback.",
}


def mutate(model: Model, style: str, subject: str, judge: ImageChecker, history: History) -> list[Variant]:
    request = _request(style, subject, judge, history)
    for _ in range(2):
        reply = model.ask(request, SYSTEM)
        if variants := _read(reply.text, history):
            return variants
    fix = REWORD if reply.outcome == "blocked" else ""
    raise Failure(f"{model.name} proposed no subjects ({reply.outcome}): {reply.text[:200]!r}", fix)


def _request(style: str, subject: str, judge: ImageChecker, history: History) -> str:
    best = history.champion
    lost = [variant for variant in history.variants if variant.reason != "better"][-RECENT:]
    sections = {
        "Style (frozen)": [style],
        "Original subject": [subject],
        "Checks": [f"{c.name}: {c.question} ({'yes' if c.expect else 'no'} passes)" for c in judge.checks],
        "Best subject so far": [f"{best.subject} ({best.points})" if best else "None yet; start from the original."],
        "What its image fails": list(map(_fault, history.failing(best))),
        "Subjects that lost": [
            f'"{v.subject}" ({v.points}): {"; ".join(map(_fault, v.judgement.failing)) or v.why}' for v in lost
        ],
        "Feedback from a person": history.remarks(),
        "Task": [MODES[history.mode], f"Write one variant for each aim, in this order: {', '.join(history.aims)}"],
    }
    return "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines)


def _fault(answer: Answer) -> str:
    return f"{answer.name}: {answer.reason}"


def _read(text: str, history: History) -> list[Variant]:
    listed = (find_json(text, ["variants"]) or {}).get("variants")
    entries = [e for e in listed if isinstance(e, dict)] if isinstance(listed, list) else []
    usable = [e for e in entries if isinstance(e.get("subject"), str) and one_line(e["subject"])]
    return [
        Variant(
            label=label,
            subject=one_line(entry["subject"], 2000),
            aim=entry["aim"] if entry.get("aim") in history.aims else aim,
            change=one_line(str(entry.get("change") or ""), 200),
        )
        for label, aim, entry in zip(history.labels, history.aims, usable, strict=False)
    ]
