"""One call to a text model for an iteration's three subjects."""

from autoimprove.errors import Failure
from autoimprove.illustrate.history import Standing, Variant
from autoimprove.illustrate.judge.checks import Answer, Judge
from autoimprove.models import Model, find_json
from autoimprove.report.figures import one_line

RECENT = 9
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


def mutate(model: Model, style: str, subject: str, judge: Judge, standing: Standing) -> list[Variant]:
    request = _request(style, subject, judge, standing)
    for _ in range(2):
        reply = model.ask(request, SYSTEM)
        if variants := _read(reply.text, standing):
            return variants
    raise Failure(f"{model.name} proposed no subjects ({reply.outcome}): {reply.text[:200]!r}")


def _request(style: str, subject: str, judge: Judge, standing: Standing) -> str:
    best = standing.champion
    lost = [variant for variant in standing.variants if variant.reason != "better"][-RECENT:]
    sections = {
        "Style (frozen)": [style],
        "Original subject": [subject],
        "Checks": [f"{c.name}: {c.question} ({'yes' if c.expect else 'no'} passes)" for c in judge.checks],
        "Best subject so far": [f"{best.subject} ({best.points})" if best else "None yet; start from the original."],
        "What its image fails": list(map(_fault, standing.failing)),
        "Subjects that lost": [
            f'"{v.subject}" ({v.points}): {"; ".join(map(_fault, v.judgement.failing)) or v.why}' for v in lost
        ],
        "Feedback from a person": standing.remarks(),
        "Task": [MODES[standing.mode], f"Write one variant for each aim, in this order: {', '.join(standing.aims)}"],
    }
    return "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines)


def _fault(answer: Answer) -> str:
    return f"{answer.name}: {answer.reason}"


def _read(text: str, standing: Standing) -> list[Variant]:
    listed = (find_json(text, ["variants"]) or {}).get("variants")
    entries = [e for e in listed if isinstance(e, dict)] if isinstance(listed, list) else []
    usable = [e for e in entries if isinstance(e.get("subject"), str) and one_line(e["subject"])]
    return [
        Variant(
            label=label,
            subject=one_line(entry["subject"], 2000),
            aim=entry["aim"] if entry.get("aim") in standing.aims else aim,
            change=one_line(str(entry.get("change") or ""), 200),
        )
        for label, aim, entry in zip(standing.labels, standing.aims, usable, strict=False)
    ]
