"""Who may see which file of a project.

The judge and the candidates run on this machine and see everything, but the holdout only at `finish`. What a proposer
or a cluster gets may leave the machine, so a file needs a reason to go: git tracks it, the brief names it as code, or
it is source text. docs/privacy.md has the whole table.
"""

import functools
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from autoimprove import redaction, secret_values
from autoimprove.errors import Failure
from autoimprove.project import git
from autoimprove.project.frozen import Entry, Frozen
from autoimprove.project.layout import Project

SOURCE = (
    r".+\.(py|pyi|pyx|[cm]?[jt]sx?|vue|svelte|s?css|html|c|cc|cpp|h|hpp|cu|go|rs|java|kt|scala|swift|cs|rb|php|pl|lua"
    r"|r|R|jl|hs|ml|exs?|zig|sh|awk|sql|md|rst|tex)"
    r"|Makefile|CMakeLists\.txt|pyproject\.toml|package\.json|tsconfig\.json|go\.(mod|sum)|Cargo\.(toml|lock)"
)
# A second line of defence, for a mistake such as a committed `.env`. Matched against each part of a path.
CREDENTIALS = (
    r"\.env(\.[^/]*)?|[^/]*\.(env|pem|key|p12|pfx)|\.(envrc|netrc|npmrc|pypirc|pgpass|git-credentials|ssh|aws)"
    r"|id_(rsa|dsa|ecdsa|ed25519)|(credentials|secrets?|service.account)\.(json|ya?ml|toml|ini)"
)
SETTINGS = r"(?i)config|settings|secret|credential|token|key|auth|passw"
# Every try that fails with a message reads these files, so they are few and small.
MOST_SEARCHED = 30  # of each kind, nearest to the root first
LARGEST_SEARCHED = 32 * 2**10


class VisibleFiles(NamedTuple):
    entries: list[Entry]  # each folder before what is in it
    private: list[str]  # left out because nothing allows them; the holdout is not listed


def for_proposer(project: Project, frozen: Frozen) -> list[Entry]:
    """Big data and dependencies are left out too: they could only be links into the user's tree."""
    hidden = _with_link_targets(project, project.holdout_files() | _eval_set(project))
    return [entry for entry in _share(project, frozen, hidden, []).entries if entry.kind in ("file", "link")]


def for_cluster(project: Project, frozen: Frozen) -> VisibleFiles:
    hidden = project.sealed_files() | {project.brief_path}  # which says how the holdout is made
    return _share(project, frozen, hidden, [project.path(name) for name in project.brief.resources.ship])


def hidden_from_assistant(project: Project) -> set[str]:
    """It works in the user's tree with the user's own permissions, so only the holdout is kept from it."""
    return _with_link_targets(project, project.sealed_files() | _eval_set(project))


def is_under(path: str, patterns: list[str]) -> bool:
    """Whether a pattern matches the path, or a folder above it."""
    return any(fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*") for pattern in patterns)


def _eval_set(project: Project) -> set[str]:
    """It holds the sealed rows among the others."""
    name = project.brief.workload.eval_set
    return {project.path(name)} if name else set()


def _with_link_targets(project: Project, paths: set[str]) -> set[str]:
    return paths | {os.path.relpath(os.path.realpath(project.root / path), project.root) for path in paths}


def _share(project: Project, frozen: Frozen, hidden: set[str], asked: list[str]) -> VisibleFiles:
    # A file that a command names is not allowed for that reason, since that is how a key is often passed.
    named = _with_link_targets(project, project.mutable | project.code_files() | {project.brief_path})
    share = VisibleFiles([], [])
    tracked: set[str] = set()
    ignored: set[str] = set()

    def is_allowed(entry: Entry) -> bool:
        if entry.path in named or is_under(entry.path, asked):
            return True
        if entry.ignored or entry.path in ignored or holds_credentials(entry.path):
            return False
        return entry.path in tracked or _is_harmless_source(frozen, entry)

    def walk(folder: str) -> None:
        if folder not in ignored and git.is_repository(project.root / folder):  # or a submodule, or a nested clone
            try:
                tracked.update(os.path.join(folder, path) for path in git.tracked(project.root / folder))
                ignored.update(os.path.join(folder, path) for path in git.ignored(project.root / folder))
            except Failure:  # a damaged repository vouches for nothing
                ignored.add(folder)
        for entry in frozen.children(folder):
            if folder in ignored:
                ignored.add(entry.path)
            if entry.sealed or entry.path in hidden:
                continue
            if entry.kind in ("folder", "shared") or is_allowed(entry):  # of the first two, only the name is given
                share.entries.append(entry)
            else:
                share.private.append(entry.path)
            if entry.kind == "folder":
                walk(entry.path)

    walk("")
    return share


def holds_credentials(path: str) -> bool:
    return bool(re.search(rf"(^|/)({CREDENTIALS})(/|$)", path))


def _is_harmless_source(frozen: Frozen, entry: Entry) -> bool:
    """For a file that git does not vouch for: source text, outside hidden folders, that spells out no secret."""
    if entry.kind != "file" or "/." in f"/{entry.path}":
        return False
    text = frozen.read(entry.path).decode(errors="replace")
    return is_source(entry.path, text) and not any(secret_values.in_source(entry.path, text))


def is_source(path: str, text: str) -> bool:
    return bool(re.fullmatch(SOURCE, os.path.basename(path))) or text.startswith("#!")


@functools.lru_cache(1)
def redact_secrets_of(frozen: Frozen) -> None:
    """Judged code can read the private files, so its failures may quote them. They are read only when one does."""
    redaction.include(lambda: _secrets(frozen))


def _secrets(frozen: Frozen) -> Iterator[secret_values.Secret]:
    """Must raise no Failure, which would ask for the secrets again."""
    files = sorted(frozen.small_files(LARGEST_SEARCHED), key=lambda entry: entry.path.count("/"))
    credentials = [entry.path for entry in files if holds_credentials(entry.path)]
    settings = [entry.path for entry in files if re.search(SETTINGS, os.path.basename(entry.path))]
    ignored = [entry.path for entry in files if entry.ignored]
    for path in dict.fromkeys(path for paths in (credentials, settings, ignored) for path in paths[:MOST_SEARCHED]):
        try:
            text = frozen.read(path).decode("utf-8-sig", errors="replace")
        except OSError:  # a link to a file that is closed to us
            continue
        if path in credentials:
            yield from secret_values.in_credentials(path, text)
        elif is_source(path, text):
            yield from secret_values.in_source(path, text)
        else:
            yield from secret_values.in_settings(path, text)
