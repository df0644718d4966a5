"""How the size and difficulty of one file are counted. No count can be lowered by mere reformatting."""

import ast
import functools
import itertools
import math
import os
import re
import unicodedata
import warnings
from pathlib import Path, PurePath
from typing import Any

from autoimprove import extras
from autoimprove.errors import Failure
from autoimprove.files import cache_folder, write_atomically

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROSE = {"", ".txt", ".md", ".mdx", ".markdown", ".rst", ".adoc"}
LINE_WIDTH = 120
IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"  # written without spaces, so each counts as a word
LETTERS = rf"[^\W_{IDEOGRAPHS}]+"
WORD = re.compile(rf"[{IDEOGRAPHS}]|{LETTERS}(?:(?:['\u2019](?=\w{{1,2}}\b)|(?<=\d)[.,:](?=\d)){LETTERS})*")
SENTENCE_END = re.compile(r"[.!?]+[\"')\]*_\u2019\u201d]*\s|\n\s*\n|\n\s*(?:[-*+#>]|\d+[.)])+\s")
SHORTEST_SENTENCE = 3  # words; or a full stop after each word would lower the grade
DECISIONS = (ast.If, ast.IfExp, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.match_case)


def is_prose(name: str) -> bool:
    return PurePath(name).suffix.lower() in PROSE


def python_tree(name: str, code: str | bytes) -> ast.Module | None:
    """None for another language, and for Python that this interpreter cannot parse."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(code) if name.endswith(".py") else None
        except (SyntaxError, ValueError, RecursionError):
            return None


def words(text: str) -> list[str]:
    if not text.isascii():  # an accent or a vowel sign does not end a word
        composed = unicodedata.normalize("NFC", text)
        text = "".join(letter for letter in composed if not unicodedata.category(letter).startswith("M"))
    return WORD.findall(text)


def lines(name: str, text: str) -> int:
    code = text if is_prose(name) else _without_comments(name, text)
    return sum(math.ceil(len(line.strip()) / LINE_WIDTH) for line in code.split("\n"))


def lexer_for(name: str, text: str) -> Any:
    """None for a language that Pygments does not know."""
    extras.need("metrics")
    from pygments.lexers import get_lexer_for_filename
    from pygments.util import ClassNotFound

    try:
        return get_lexer_for_filename(name, text)
    except ClassNotFound:
        return None


def is_comment(kind: Any) -> bool:
    from pygments.token import Comment

    return kind in Comment and kind not in (Comment.Preproc, Comment.PreprocFile)


def _without_comments(name: str, text: str) -> str:
    if not (lexer := lexer_for(name, text)):
        return text
    from pygments.token import Punctuation, String

    kept = []
    for kind, piece in lexer.get_tokens(text):
        if is_comment(kind):
            piece = "\n" * piece.count("\n")
        elif kind in Punctuation and name.endswith(".py"):
            piece = piece.replace(";", "\n")
        kept.append((kind in String.Doc, piece))
    # The lexer takes any triple-quoted text that starts a line for a docstring; only the parser knows.
    docs = _docstrings(name, text)
    return "".join(piece for doc, piece in kept if not (doc and piece.lstrip("rRuU")[3:-3] in docs))


def _docstrings(name: str, text: str) -> set[str]:
    tree = python_tree(name, text)
    lone = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)] if tree else []
    return {node.value for node in lone if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def decisions(name: str, code: str) -> int | None:
    """Wherever they stand, so that inlining or extracting a function changes nothing. None for an unknown language."""
    if name.endswith(".py") and (tree := python_tree(name, code)):
        return sum(map(_python_decisions, ast.walk(tree)))
    extras.need("metrics")
    import lizard
    from lizard_languages import get_reader_for

    language = get_reader_for(re.sub(r"\.[cm]([jt]s)$", r".\1", name))
    if language is None:
        return None
    # Only lizard's tokens are used: its totals obey comments such as "GENERATED CODE".
    conditions = language(lizard.FileInfoBuilder(name)).conditions

    def count(source: str) -> int:
        tokens = list(language.generate_tokens(source))
        # A macro's body, and the code inside a template string, each come as one token.
        inner = [token.partition("define")[2] for token in tokens if re.match(r"#\s*define\b", token)]
        inner += [token for before, token in itertools.pairwise(tokens) if before == "${"]
        inner += [part for token in tokens if token.startswith("`") for part in re.findall(r"\$\{([^}]*)", token)]
        return sum(token in conditions for token in tokens) + sum(map(count, inner))

    return count(code)


def _python_decisions(node: ast.AST) -> int:
    if isinstance(node, ast.BoolOp):
        return len(node.values) - 1
    if isinstance(node, ast.comprehension):
        return 1 + len(node.ifs)
    return isinstance(node, DECISIONS) + (isinstance(node, ast.match_case) and node.guard is not None)


def tokens(text: str) -> int:
    return len(_tokenizer().encode(text).ids)


@functools.cache
def _tokenizer() -> Any:
    """Fetched once into the cache, so that counting needs no network from then on."""
    extras.need("metrics")
    from tokenizers import Tokenizer

    saved = cache_folder() / "tokenizer.json"
    if not saved.exists():
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            from huggingface_hub import hf_hub_download

            # Not into the library's own cache, which a sandbox may have made read-only.
            fetched = hf_hub_download(TOKENIZER, "tokenizer.json", cache_dir=cache_folder() / "hub")
            write_atomically(saved, Path(fetched).read_bytes())
        except Exception as error:  # the library raises nothing narrower
            fix = f"connect to huggingface.co once, or put any model's tokenizer.json at {saved}"
            raise Failure(f"cannot fetch the tokenizer of {TOKENIZER}: {error}", fix) from None
    return Tokenizer.from_file(str(saved)).compile()


def grade(text: str) -> float | None:
    """Flesch-Kincaid, for English. None if there are no words."""
    extras.need("metrics")
    from readability import KincaidGradeLevel
    from readability.langdata import countsyllables_en

    found = words(text)
    sentences = sum(len(words(part)) >= SHORTEST_SENTENCE for part in SENTENCE_END.split(text))
    syllables = sum(max(1, countsyllables_en(word.lower())) for word in found)
    return round(float(KincaidGradeLevel(syllables, len(found), max(1, sentences))), 2) if found else None
