"""Evaluating, comparing and classifying outside the ratchet. Each gives its result as data and as text."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autoimprove import bundled
from autoimprove.brief.prompt import PromptSpec
from autoimprove.errors import Failure, Refused
from autoimprove.models import Settings, Wallet
from autoimprove.stats import examples as stats
from autoimprove.workloads.context import Context
from autoimprove.workloads.prompt import examples, summary
from autoimprove.workloads.prompt.cache import Cache
from autoimprove.workloads.prompt.evaluator import Evaluator, Responder, responder
from autoimprove.workloads.prompt.grading import Scheme
from autoimprove.workloads.prompt.own_call import OwnCall
from autoimprove.workloads.prompt.replies import read
from autoimprove.workloads.prompt.split import flat, grouped
from autoimprove.workloads.prompt.template import Prompt, Template
from autoimprove.workloads.prompt.workload import MOST_STUDIED, PromptWorkload

Result = tuple[dict[str, Any], str]
Say = Callable[[str], None]
Here = Callable[[PromptSpec], Context | None]  # freezes the project, if the terms name a function of it
DEFAULTS = {"prompt": "prompt.md", "eval_set": "eval_set.jsonl"}


def locate(kind: str, given: str, say: Say) -> Path:
    if given:
        return Path(given)
    local = Path(DEFAULTS[kind])
    is_here = local.exists() or local.is_symlink()
    say(f"using {'./' if is_here else 'the bundled '}{local}")
    return local if is_here else bundled.FOLDER / local


def _prompt(model: Responder, path: Path | None, say: Say) -> Prompt:
    """For the user's function, the file at `path` takes the place of the one that it reads."""
    if not isinstance(model, OwnCall):
        return Template.load(path or locate("prompt", "", say))
    original = model.code.context.original
    return model.prompt(original.replace({name: path.read_bytes() for name in original.files if path}))


def classify(terms: PromptSpec, given: str, here: Here, say: Say) -> dict[str, Any]:
    row = examples.parse_object(given, "stdin", terms.expected)
    found = examples.EvalSet([row], [examples.field_of(it, tuple(terms.expected)) for it in terms.expected], 0)
    model = responder(terms, found, Wallet(), Settings.load(), Cache(False), here(terms))
    prompt = _prompt(model, Path(terms.prompt) if terms.prompt else None, say)
    prompt.check([row])
    with model.answering(prompt, [row]) as ask:
        reply = ask(row)
    answer, error = read(reply, found.fields)
    if error:
        fix = "have the prompt ask for JSON, or name a plain reply with `--expected label`"
        raise Failure(f"the reply is unusable ({error}): {summary.short(reply.text, 300)}", fix)
    return answer


def _is_open_in(run: PromptWorkload, eval_set: Path) -> bool:
    brief = run.context.brief
    if brief.holdout.eval_set and eval_set.samefile(run.locate(brief.holdout.eval_set)):
        raise Refused(f"refused: {eval_set} is the sealed holdout of a run", "`auto-improve finish` scores it")
    return eval_set.samefile(run.locate(brief.workload.eval_set))


class Scoring:
    """While `run` is under way on this eval set, only its open rows are scored, and on its terms and budget."""

    def __init__(
        self, terms: PromptSpec, usd: float | None, cached: bool, run: PromptWorkload | None, here: Here, say: Say
    ) -> None:
        self.wallet, self.draw = Wallet(usd), ""
        settings = Settings.load()
        if run and terms.eval_set and not _is_open_in(run, Path(terms.eval_set)):
            run = None
        if run:
            workload, plain = run.terms, PromptSpec()
            unset = [key for key in plain.__struct_fields__ if getattr(terms, key) == getattr(plain, key)]
            prompt = terms.prompt or str(run.locate(workload.prompt))
            terms = replace(terms, **{key: getattr(workload, key) for key in unset} | {"prompt": prompt})
            found, self.rows = run.examples, flat(run.split.open[:MOST_STUDIED])
            self.wallet, self.draw, settings = run.wallet, run.draw, run.settings
            self.wallet.cap = min((cap for cap in (usd, self.wallet.cap) if cap is not None), default=None)
            if terms.call != workload.call or not set(terms.expected) <= set(workload.expected):
                raise Refused("refused: a run is under way, with its own `call` and `expected`", "leave those out")
            say(f"a run is under way, so only {len(self.rows)} open rows are scored")
        else:
            terms = replace(terms, eval_set=str(locate("eval_set", terms.eval_set, say)))
            found = examples.load(Path(terms.eval_set), terms.expected)
            self.rows = found.rows
        self.prompt, self.say, self.to_study = terms.prompt, say, bool(run)
        self.scheme = Scheme(found, terms.weights, terms.scorers)
        context = run.context if run else here(terms)
        self.evaluator = Evaluator(terms, found, self.scheme, self.wallet, settings, Cache(cached), context)
        if found.skipped:
            say(f"rows left out because they have no expected value: {found.skipped}")
        if unweighted := [field for field in found.fields if terms.weights and field not in terms.weights]:
            say(f"not in the weights, so not in the score: {', '.join(unweighted)}")

    def evaluate(self, shown: int) -> Result:
        prompt = _prompt(self.evaluator.model, Path(self.prompt) if self.prompt else None, self.say)
        results = self.evaluator.grade(prompt, self.rows, self.draw)
        data = summary.summarise(results, self.scheme, self.wallet) | {"model": self.evaluator.model.name}
        return data, summary.as_lines(data, summary.failures(results, self.scheme), shown, self.to_study)

    def compare(self, first: Path, second: Path, shown: int) -> Result:
        a, b = (_prompt(self.evaluator.model, path, self.say) for path in (first, second))
        groups = grouped(self.scheme.counted(self.rows), list({*a.fields, *b.fields}))
        rows = flat(groups)
        b.check(rows)
        before, after = (self.evaluator.grade(prompt, rows, self.draw) for prompt in (a, b))
        pairs = summary.paired(before, after, self.scheme, map(len, groups))
        total, verdict = stats.estimate(pairs), stats.confirm(pairs)
        moved = summary.moved(before, after, self.scheme)
        data: dict[str, Any] = {
            "verdict": verdict,
            "a": total.before,
            "b": total.after,
            "difference": total.after - total.before,
            "interval": stats.change_interval(pairs),
            "cost": summary.cost(before + after, self.wallet),
            "total": len(rows),
            "cached": sum(graded.cached for graded in before + after),
            **moved,
        }
        relation = {"better": "better than", "worse": "worse than"}.get(verdict, "within noise of")
        lines = [f"{second} is {relation} {first}", summary.describe_change(pairs)]
        lines += [f"cost: {summary.dollars(data['cost'])}", f"total: {len(rows)}", f"cached: {data['cached']}"]
        for name, labels in moved.items():
            lines += [f"{name}: {len(labels)}", *(f"  {label}" for label in labels[:shown])]
        return data, "\n".join(lines)
