"""Evaluating, comparing and classifying outside the ratchet. Each gives its result as data and as text."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autoimprove import bundled
from autoimprove.brief.prompt import PromptSpec
from autoimprove.errors import Failure, Refused
from autoimprove.models import Model, Settings, Wallet
from autoimprove.stats import examples as stats
from autoimprove.workloads.prompt import examples, summary
from autoimprove.workloads.prompt.cache import Cache
from autoimprove.workloads.prompt.evaluator import Evaluator
from autoimprove.workloads.prompt.grading import Scheme
from autoimprove.workloads.prompt.replies import read
from autoimprove.workloads.prompt.split import flat, grouped
from autoimprove.workloads.prompt.template import Template
from autoimprove.workloads.prompt.workload import MOST_STUDIED, PromptWorkload

Result = tuple[dict[str, Any], str]
Say = Callable[[str], None]
DEFAULTS = {"prompt": "prompt.md", "eval_set": "eval_set.jsonl"}


def locate(kind: str, given: str, say: Say) -> Path:
    if given:
        return Path(given)
    local = Path(DEFAULTS[kind])
    is_here = local.exists() or local.is_symlink()
    say(f"using {'./' if is_here else 'the bundled '}{local}")
    return local if is_here else bundled.FOLDER / local


def classify(prompt: Path, given: str, model: Model, max_tokens: int) -> dict[str, Any]:
    template, row = Template.load(prompt), examples.parse_object(given, "stdin")
    template.check([row])
    reply = model.call(template.fill(row, max_tokens))
    answer, error = read(reply)
    if error:
        raise Failure(
            f"the reply is unusable ({error}): {summary.short(reply.text, 300)}", "have the prompt ask for JSON"
        )
    return answer


def _is_open_in(run: PromptWorkload, eval_set: Path) -> bool:
    brief = run.context.brief
    if brief.holdout.eval_set and eval_set.samefile(run.locate(brief.holdout.eval_set)):
        raise Refused(f"refused: {eval_set} is the sealed holdout of a run", "`auto-improve finish` scores it")
    return eval_set.samefile(run.locate(brief.workload.eval_set))


class Scoring:
    """While `run` is under way on this eval set, only its open rows are scored, and on its terms and budget."""

    def __init__(
        self, terms: PromptSpec, usd: float | None, cached: bool, run: PromptWorkload | None, say: Say
    ) -> None:
        self.wallet, self.draw = Wallet(usd), ""
        settings = Settings.load()
        if run and terms.eval_set and not _is_open_in(run, Path(terms.eval_set)):
            run = None
        if run:
            workload, plain = run.context.brief.workload, PromptSpec()
            unset = [key for key in plain.__struct_fields__ if getattr(terms, key) == getattr(plain, key)]
            prompt = terms.prompt or str(run.locate(workload.prompt))
            terms = replace(terms, **{key: getattr(workload, key) for key in unset} | {"prompt": prompt})
            found, self.rows = run.examples, flat(run.split.open[:MOST_STUDIED])
            self.wallet, self.draw, settings = run.wallet, run.draw, run.settings
            self.wallet.cap = min((cap for cap in (usd, self.wallet.cap) if cap is not None), default=None)
            terms.model = terms.model or run.model.name
            say(f"a run is under way, so only {len(self.rows)} open rows are scored")
        else:
            found = examples.load(locate("eval_set", terms.eval_set, say), terms.expected)
            self.rows = found.rows
        self.prompt, self.say, self.to_study = terms.prompt, say, bool(run)
        self.scheme = Scheme(found, terms.weights, terms.scorers)
        model = Model(terms.model, self.wallet, settings, terms.concurrency)
        rubric_model = Model(terms.rubric_model, self.wallet, settings) if terms.rubric_model else None
        self.evaluator = Evaluator(model, self.scheme, Cache(cached), rubric_model, terms.max_tokens, say)
        if found.skipped:
            say(f"rows left out because they have no expected value: {found.skipped}")
        if unweighted := [field for field in found.fields if terms.weights and field not in terms.weights]:
            say(f"not in the weights, so not in the score: {', '.join(unweighted)}")

    def evaluate(self, shown: int) -> Result:
        results = self.evaluator.grade(Template.load(locate("prompt", self.prompt, self.say)), self.rows, self.draw)
        data = summary.summarise(results, self.scheme, self.wallet) | {"model": self.evaluator.model.name}
        return data, summary.as_lines(data, summary.failures(results, self.scheme), shown, self.to_study)

    def compare(self, first: Path, second: Path, shown: int) -> Result:
        a, b = Template.load(first), Template.load(second)
        groups = grouped(self.scheme.counted(self.rows), list({*a.fields, *b.fields}))
        rows = flat(groups)
        b.check(rows)
        before, after = (self.evaluator.grade(template, rows, self.draw) for template in (a, b))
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
