"""Evaluating, comparing and classifying outside the ratchet. Each gives its result as data and as text."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from autoimprove import bundled
from autoimprove.brief.prompt import PromptWorkload
from autoimprove.errors import Failure
from autoimprove.judges.prompt import examples, summary
from autoimprove.judges.prompt.cache import Cache
from autoimprove.judges.prompt.evaluator import Evaluator, read
from autoimprove.judges.prompt.grading import Scheme
from autoimprove.judges.prompt.split import flat, grouped
from autoimprove.judges.prompt.template import Template
from autoimprove.models import Model, Wallet
from autoimprove.stats import examples as stats

Result = tuple[dict[str, Any], str]
DEFAULTS = {"prompt": "prompt.md", "eval_set": "eval_set.jsonl"}


def locate(kind: str, given: str, say: Callable[[str], None]) -> Path:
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


class Session:
    def __init__(
        self, eval_set: Path, terms: PromptWorkload, usd: float | None, cached: bool, say: Callable[[str], None]
    ) -> None:
        found = examples.load(eval_set)
        self.rows: Sequence[examples.Row] = found.rows
        self.scheme, self.wallet = Scheme(found, terms.weights, terms.scorers), Wallet(usd)
        model = Model(terms.model, self.wallet, concurrency=terms.concurrency)
        rubric_model = Model(terms.rubric_model, self.wallet) if terms.rubric_model else None
        self.evaluator = Evaluator(model, self.scheme, Cache(cached), rubric_model, terms.max_tokens, say)
        if found.skipped:
            say(f"rows left out because they have no expected value: {found.skipped}")
        if unweighted := [field for field in found.fields if terms.weights and field not in terms.weights]:
            say(f"not in the weights, so not in the score: {', '.join(unweighted)}")

    def evaluate(self, prompt: Path, shown: int) -> Result:
        results = self.evaluator.grade(Template.load(prompt), self.rows)
        data = summary.summarise(results, self.scheme, self.wallet) | {"model": self.evaluator.model.name}
        return data, summary.as_lines(data, summary.failures(results, self.scheme), shown)

    def compare(self, first: Path, second: Path, shown: int) -> Result:
        a, b = Template.load(first), Template.load(second)
        groups = grouped(self.scheme.counted(self.rows), list({*a.fields, *b.fields}))
        rows = flat(groups)
        b.check(rows)
        before, after = (self.evaluator.grade(template, rows) for template in (a, b))
        pairs = summary.paired(before, after, self.scheme, map(len, groups))
        total, verdict, moved = stats.estimate(pairs), stats.confirm(pairs), summary.moved(before, after, self.scheme)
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
