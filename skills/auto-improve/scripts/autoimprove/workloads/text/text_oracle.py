"""The oracles that need only the target's own text."""

import json
import re
import unicodedata

from autoimprove.brief import Brief, Oracle
from autoimprove.errors import NotReady, Problem, Rejected
from autoimprove.version import Version
from autoimprove.wording import clip, listing
from autoimprove.workloads.context import Context
from autoimprove.workloads.text import counts, facts
from autoimprove.workloads.text.metrics import texts

SHOWN = 8
QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def is_prose_run(brief: Brief) -> bool:
    """Whether the target is read by people, and nothing runs that could vouch for its facts."""
    if brief.runs_code or brief.is_prompt:
        return False
    is_checked = brief.oracle.command or brief.workload.build
    is_text = all(counts.is_prose(target) for target in brief.target)
    return brief.metric.name in ("words", "grade") or (is_text and not is_checked and bool(brief.oracle.must_keep))


def check(version: Version, oracle: Oracle) -> None:
    faults = [f"lost {phrase!r}" for phrase in _missing(oracle.must_keep, version, oracle)]
    absent = _missing(oracle.must_not, version, oracle)
    faults += [f"contains {phrase!r}" for phrase in oracle.must_not if phrase not in absent]
    if faults:
        raise Rejected("incorrect", "the text " + "; ".join(faults))


def check_facts(context: Context, candidate: Version) -> None:
    """Prose keeps its code, links and numbers unless the brief says otherwise."""
    oracle, kept = context.brief.oracle, _kept_facts(context.original, context.brief)
    if is_prose_run(context.brief) and not (kept or oracle.must_keep or oracle.command):
        fix = "list under `oracle.must_keep` every fact, name and term that has to survive"
        raise NotReady([Problem("oracle", "nothing in the text has to stay, so any shorter text would win", fix)])
    if lost := _missing(kept, candidate, oracle):
        way_out = context.way_out(f"oracle.may_drop: {json.dumps([lost[0].strip('`')], ensure_ascii=False)}")
        raise Rejected("incorrect", f"the text lost {listing(list(map(repr, lost)), SHOWN)}\n{way_out}")


def check_form(candidate: Version, original: Version, brief: Brief) -> None:
    """It is still the kind of thing that the original was: Python that parses, or prose in sentences."""
    for name in original.changed(candidate):
        parsed = counts.python_tree(name, original.state(name).data or b"")
        if parsed and not counts.python_tree(name, candidate.state(name).data or b""):
            raise Rejected("incorrect", f"{name} is no longer valid Python")
    phrases = brief.oracle.must_keep + _kept_facts(original, brief)
    if phrases and (brief.metric.name in ("words", "grade") or all(map(counts.is_prose, original.files))):
        # Even a terse sentence has a word of its own for every two facts; a list of the facts has none.
        needed = min(len(set(phrases)), _other_words(original, phrases)) / 2
        if _other_words(candidate, phrases) < needed:
            raise Rejected("incorrect", "the text is a bare list of the phrases that must stay; keep it in sentences")


def removed(context: Context, incumbent: Version, candidate: Version) -> list[str]:
    """Notes for a keep of prose, on what no rule can tell from padding."""
    if not is_prose_run(context.brief):
        return []
    before, after = _whole(incumbent), _whole(candidate)
    gone = _missing(facts.stated(before), candidate, context.brief.oracle) + facts.lost_names(before, after)
    notes = [f"it removed these facts and names: {listing(gone, 5 * SHOWN)}"] if gone else []
    if sentences := [f"  {clip(sentence)}" for sentence in facts.lost_qualifiers(before, after)]:
        notes.append(
            "\n".join(["it removed a negation or a condition from each of these, so review them:", *sentences])
        )
    return notes


def _kept_facts(original: Version, brief: Brief) -> list[str]:
    if not is_prose_run(brief):
        return []
    droppable = [re.escape(_fold(text).strip("`")).replace(r"\*", ".*") for text in brief.oracle.may_drop]
    stated = facts.stated(_whole(original))
    unmatchable = _missing(stated, original, brief.oracle)  # such as the end of a word
    stated = [fact for fact in stated if fact not in unmatchable]
    return [fact for fact in stated if not re.fullmatch("|".join(droppable), _fold(fact).strip("`"))]


def _missing(phrases: list[str], version: Version, oracle: Oracle) -> list[str]:
    """Those that it has in none of their wordings."""
    whole = _fold(_whole(version)) if phrases else ""
    others = {_fold(phrase).strip("`"): wordings for phrase, wordings in oracle.wordings.items()}

    def is_there(phrase: str) -> bool:
        wordings = [phrase, *filter(str.strip, others.get(_fold(phrase).strip("`"), []))]
        return any(_pattern(wording).search(whole) for wording in wordings)

    return [phrase for phrase in phrases if not is_there(phrase)]


def _other_words(version: Version, phrases: list[str]) -> int:
    rest = _fold(_whole(version))
    for phrase in sorted(phrases, key=len, reverse=True):
        rest = _pattern(phrase).sub(" ", rest)
    return len(counts.words(rest))


def _whole(version: Version) -> str:
    return "\n\n".join(texts(version).values())


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(QUOTES).casefold().split())


def _pattern(phrase: str) -> re.Pattern[str]:
    """Whole words and whole numbers, so that "30 days" is in neither "130 days" nor "1.30 days"."""
    wanted = _fold(phrase)
    letter = rf"[^\W_{counts.IDEOGRAPHS}]"
    start = rf"(?<!{letter})" * bool(re.match(letter, wanted)) + r"(?<!\d[.,])" * wanted[:1].isdigit()
    end = rf"(?!{letter})" * bool(re.match(letter, wanted[-1:])) + r"(?![.,]\d)" * wanted[-1:].isdigit()
    return re.compile(start + re.escape(wanted) + end)
