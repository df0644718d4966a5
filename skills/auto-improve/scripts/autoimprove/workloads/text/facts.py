"""What prose states that a rewrite must not lose unnoticed."""

import re
from collections import Counter
from collections.abc import Iterator

from autoimprove.workloads.text import counts

FENCED = re.compile(r"(?ms)^[ \t>]*(```|~~~)[^\n]*\n(.*?)^[ \t>]*\1[`~]*[ \t]*$")
# After a blank line and a paragraph that ends in a colon, which tells it from the rest of a list's item.
INDENTED = re.compile(r"(?m):\n\n((?:(?: {3,}|\t)(?![ \t]*(?:[-*+]|\d+[.)]) ).*\n+)+)")
CODE_SPAN = r"(?P<ticks>`+)[^`\n]+(?:\n[^`\n]+)?(?P=ticks)"
LINK = r"https?://[^\s<>)\]\"']*[\w/]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<=\]\()[^\s)#]+"
UNIT = (
    r"(?:(?:working|business|calendar)\s)?(?:(?:milli|micro|nano)?second|minute|hour|day|week|month|year|byte|bit)s?"
    r"|[kmgt]i?b|[nm\u00b5]?s|min|h|[km]?[gm]|cm|[kmg]hz|px|percent|dollars?|euros?|usd|eur|\u00b0[cf]"
)
NUMBER = rf"(?<![\w.#-])[$\u20ac\u00a3]?\d+(?:[.,:/-]\d+)*(?:\s?%|[\s-]?(?i:{UNIT})\b|\b)"
FACT = f"{CODE_SPAN}|{LINK}|{NUMBER}"  # not compiled here, since every try imports this module
NOT_STATED = re.compile(r"(?m)^\s*\d+[.)]\s|\]\(#[^)]*\)")  # a list's numbering, and links within the page
QUALIFIERS = {  # any word of a kind may stand for another
    "negation": r"no|not|never|none|nothing|neither|nor|without|cannot|\w+n['\u2019]t",
    "condition": r"only|if|unless|except|when|until|provided|must|requires?|required|default",
}
SAME_SENTENCE = 0.4  # the share of its longer words that a sentence keeps through a rewording


def stated(text: str) -> list[str]:
    """Lines of code blocks, code spans, links, addresses, and numbers with their units."""
    blocks = [block for _, block in FENCED.findall(text)] + INDENTED.findall(FENCED.sub("", text))
    lines = [line.strip().removeprefix("$ ") for block in blocks for line in block.split("\n")]
    code = [line for line in lines if re.search(r"\w", line) and not re.match(r"# |//|/\*|\* ", line)]
    found = [" ".join(fact[0].split()) for fact in re.finditer(FACT, NOT_STATED.sub(" ", _running_text(text)))]
    return list(dict.fromkeys(code + found))


def lost_names(before: str, after: str) -> list[str]:
    """Words with a capital, other than at the start of a sentence, that now appear nowhere."""
    left = set(counts.words(after.casefold()))
    inner = (word for sentence in _sentences(before) for word in counts.words(sentence)[1:])
    return list(dict.fromkeys(word for word in inner if word != word.lower() and word.casefold() not in left))


def lost_qualifiers(before: str, after: str) -> Iterator[str]:
    """The sentences whose negations or conditions are not all in what became of them."""
    old, new = _sentences(before), _sentences(after)
    written = [(_topic(sentence), sentence) for sentence in set(new) - set(old)]
    for sentence in Counter(old) - Counter(new):
        topic = _topic(sentence)
        shared, rewording = max(((len(topic & words), other) for words, other in written), default=(0, ""))
        if _qualifiers(sentence) - _qualifiers(rewording if shared >= SAME_SENTENCE * len(topic) else ""):
            yield sentence


def _running_text(text: str) -> str:
    return INDENTED.sub(":\n\n", FENCED.sub("", text))


def _sentences(text: str) -> list[str]:
    return [" ".join(part.split()) for part in counts.SENTENCE_END.split(_running_text(text) + "\n") if part.strip()]


def _topic(sentence: str) -> set[str]:
    """The starts of its longer words, so that another ending is the same word."""
    return {word[:5] for word in counts.words(sentence.casefold()) if len(word) > 3}


def _qualifiers(sentence: str) -> Counter[str]:
    return Counter({kind: len(re.findall(rf"(?i)\b(?:{words})\b", sentence)) for kind, words in QUALIFIERS.items()})
