"""A SQL file, or a WSGI application, over a SQLite database."""

import os
import shlex
from pathlib import Path

from autoimprove import bundled
from autoimprove.errors import Misuse
from autoimprove.files import read_text
from autoimprove.observe.scaffold import Draft, in_judge_folder


def fill(draft: Draft, file: str, application: str, database: str, urls: tuple[str, ...]) -> None:
    if not os.path.isfile(database) or not Path(database).resolve().is_relative_to(Path.cwd().resolve()):
        raise Misuse(
            "`--database` must name a file in this folder", "give a SQLite file, or a .sql file that loads one"
        )
    if not file.endswith(".py" if urls else ".sql"):
        raise Misuse(
            f"{file} is no SQL file, nor a Python one with a `--url`", "give QUERY.sql, or FILE:APP --url PATH"
        )
    reader = f"{file}:{application or 'app'}" if urls else file
    script = in_judge_folder("database.py")
    arguments = shlex.join([os.path.relpath(database), reader, *urls])
    draft.brief["workload"] = {
        "inputs": "echo $AUTO_IMPROVE_SEED",
        "setup": f"python3 {script} load {arguments}",
        "command": f"python3 {script} read {arguments}",
        "outputs": [],  # the database's bytes change with an index
    }
    # Another plan may add floats in another order. The input is only a seed, so it has no size to grow.
    draft.brief["oracle"] = {"same_as_original": True, "tolerance": 1e-9, "ignore": ["growth"]}
    draft.files = {script: read_text(bundled.FOLDER / "recipes" / "database.py")}
    draft.to_do.append(f"check that {database} is about as large as the real data, since the best plan depends on it")
