"""Send rows through a prompt and mark the replies."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from autoimprove import progress
from autoimprove.brief.prompt import PromptSpec
from autoimprove.errors import Misuse
from autoimprove.models import Invalid, Model, Reply, Settings, Wallet, each
from autoimprove.workloads.context import Context
from autoimprove.workloads.prompt import cache, markers
from autoimprove.workloads.prompt.examples import EvalSet, Row, named
from autoimprove.workloads.prompt.grading import Graded, Scheme
from autoimprove.workloads.prompt.own_call import OwnCall
from autoimprove.workloads.prompt.replies import read
from autoimprove.workloads.prompt.scorers import Scorer
from autoimprove.workloads.prompt.template import Prompt, Template
from autoimprove.workloads.prompt.user_code import UserCode


class ModelCall:
    """A model answers each row's filled template. `OwnCall` is the other way to get replies."""

    def __init__(self, model: Model, max_tokens: int) -> None:
        self.name, self.concurrency = model.name, model.concurrency
        self._model, self._max_tokens = model, max_tokens

    def keys(self, prompt: Prompt, rows: Sequence[Row], draw: str) -> list[bytes]:
        assert isinstance(prompt, Template)
        return [cache.key(self._model.identity, prompt.fill(row, self._max_tokens), draw) for row in rows]

    @contextlib.contextmanager
    def answering(self, prompt: Prompt, rows: Sequence[Row]) -> Iterator[Callable[[Row], Reply]]:
        assert isinstance(prompt, Template)
        yield lambda row: self._model.call(prompt.fill(row, self._max_tokens))


Responder = ModelCall | OwnCall


def responder(
    terms: PromptSpec,
    examples: EvalSet,
    wallet: Wallet,
    settings: Settings,
    replies: cache.Cache,
    context: Context | None,
) -> Responder:
    if not terms.call:
        return ModelCall(Model(terms.model, wallet, settings, terms.concurrency), terms.max_tokens)
    if terms.model:
        raise Misuse(f"{terms.call} chooses its own model", "give no model; `--rubric-model` is for rubrics")
    assert context
    return OwnCall(UserCode(context, terms.concurrency), terms.call, examples, wallet, replies)


class Evaluator:
    def __init__(
        self,
        terms: PromptSpec,
        examples: EvalSet,
        scheme: Scheme,
        wallet: Wallet,
        settings: Settings,
        replies: cache.Cache,
        context: Context | None,
    ) -> None:
        """The `context` is needed only where the terms name a function."""
        self.scheme, self.replies, self._context = scheme, replies, context
        self.model = responder(terms, examples, wallet, settings, replies, context)
        self._rubric_model = Model(terms.rubric_model or terms.model, wallet, settings, terms.concurrency)
        self._code = context and UserCode(context, terms.concurrency)

    @progress.step("scoring")
    def grade(self, prompt: Prompt, rows: Sequence[Row], draw: str = "") -> list[Graded]:
        """Replies are reused within a `draw`, and sampled afresh in another."""
        prompt.check(rows)
        seen: Counter[bytes] = Counter()
        keys = []
        for key in self.model.keys(prompt, rows, draw):
            seen[key] += 1
            keys.append(b"%b%d" % (key, seen[key]))  # equal rows are still separate samples
        stored = {key: reply for key in keys if (reply := self.replies.get(key))}
        new = self._ask(prompt, {key: row for key, row in zip(keys, rows, strict=True) if key not in stored})
        if rows and isinstance(self.model, OwnCall):
            self.model.require_read()
        replies = stored | new
        results = {key: self._read(row, replies[key], key in stored) for key, row in zip(keys, rows, strict=True)}
        for field, scorer in self.scheme.scorers.items():
            self._mark(field, scorer, {key: graded for key, graded in results.items() if field in graded.got})
        return list(results.values())

    def _ask(self, prompt: Prompt, rows: dict[bytes, Row]) -> dict[bytes, Reply]:
        done: dict[bytes, Reply] = {}

        def work(key: bytes) -> None:
            if self._context:
                self._context.seconds_left()
            try:
                done[key] = ask(rows[key])
            except Invalid as refusal:
                raise Invalid(f"{rows[key].place}: {refusal.message}", refusal.next_step) from None
            self.replies.put(key, done[key])
            progress.count(len(done), len(rows), "rows")

        if rows:
            with self.model.answering(prompt, list(rows.values())) as ask:
                each(work, list(rows), self.model.concurrency)
        return done

    def _read(self, row: Row, reply: Reply, cached: bool) -> Graded:
        answer, error = read(reply, self.scheme.fields)
        got = {field: answer[name] for field in row.expected if (name := named(field, answer))}
        if answer and not got and len(self.scheme.fields) == 1:
            [(field, expected)] = row.expected.items()
            got = {field: answer} if self.scheme.scorers[field].takes_object(expected) else {}
        return Graded(row, reply, got, dict.fromkeys(row.expected, 0.0), error, cached, reply.charged)

    def _mark(self, field: str, scorer: Scorer, results: dict[bytes, Graded]) -> None:
        asked = []
        for key, graded in results.items():
            expected, got = graded.row.expected[field], graded.got[field]
            if scorer.kind == "function" or (scorer.kind == "rubric" and None not in (expected, got)):
                asked.append(markers.Answer(graded.row, expected, got, key))
            else:
                graded.marks[field] = scorer.score(expected, got)
        if scorer.kind == "function":
            assert self._code
            marks = markers.by_function(self._code, scorer.argument, asked, self.replies)
        else:
            marks = markers.by_rubric(self._rubric_model, scorer.argument, asked, self.replies)
        for answer, mark in zip(asked, marks, strict=True):
            graded = results[answer.sample]
            graded.marks[field], graded.usd = mark.score, graded.usd + mark.usd
            graded.reasons |= {field: mark.reason} if mark.reason else {}
