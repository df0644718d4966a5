"""The real prompt harness in this process, with a function in place of the provider's SDK."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

from click.testing import CliRunner
from common import scratch

from autoimprove import cli
from autoimprove.models import Reply, Request, Usage

USD_A_CALL = 0.001  # so that a dollar cap is a cap on calls
PRICES = f'[pricing]\n"stand-in" = [0, {USD_A_CALL * 1e6}]\n"proposer" = [0, 0]\n'


@contextlib.contextmanager
def project(
    prompt: str, rows: list[dict[str, str]], models: dict[str, Callable[[Request], str]], **brief: Any
) -> Iterator[None]:
    def client(name: str, *_: object) -> SimpleNamespace:
        return SimpleNamespace(send=lambda request: Reply(models[name](request), usage=Usage(1, 1)))

    workload = {"prompt": "prompt.md", "eval_set": "rows.jsonl", "model": "openai:stand-in", "max_tokens": 1}
    files = {
        "prompt.md": prompt,
        "rows.jsonl": "\n".join(map(json.dumps, rows)),
        "models.toml": PRICES,
        "auto-improve.yaml": json.dumps({"workload": workload, **brief}),
    }
    with (
        scratch(files) as folder,
        scratch({}) as cache,
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, AUTO_IMPROVE_CACHE=str(cache)),
        mock.patch("autoimprove.models.model._import_provider", lambda _: SimpleNamespace(Client=client)),
        mock.patch("autoimprove.workloads.prompt.evaluator.each", lambda work, items, _: list(map(work, items))),
    ):
        yield


def command(*arguments: str) -> dict[str, Any]:
    result = CliRunner().invoke(cli.auto_improve, [*arguments, "--json"], catch_exceptions=False)
    if result.exit_code:
        raise SystemExit(f"{arguments} failed:\n{result.output}")
    return dict(json.loads(result.stdout))
