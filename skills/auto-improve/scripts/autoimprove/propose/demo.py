"""The whole loop on a bundled example, with prepared candidates that are really measured."""

import shutil
from pathlib import Path

from autoimprove import bundled
from autoimprove.audit import examine
from autoimprove.brief import FILE_NAME
from autoimprove.propose import loop
from autoimprove.report import final, readiness
from autoimprove.report.figures import View
from autoimprove.run import finish, start
from autoimprove.run.session import Say, opened, quiet


def run_demo(folder: Path, say: Say) -> View:
    example = bundled.FOLDER / "demo"
    shutil.copytree(example, folder, ignore=shutil.ignore_patterns("candidates", "__pycache__"), dirs_exist_ok=True)
    say(f"Demo in {folder}. The candidates are prepared, not proposed; each is really measured.")
    store, findings = start.start(folder / FILE_NAME, examine, quiet)
    store.close()
    say(readiness.ready(findings).text)
    with opened(folder, "demo") as session:
        loop.search(session, loop.Plan(candidates=example / "candidates"), say)
        say("\ncomparing the original with the final version on the holdout")
        finish.finish(session)
        return final.publish(session.store)
