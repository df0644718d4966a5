"""Copy skills into a repo, and update such a copy without losing anyone's edits."""

import json
import os
import re
from pathlib import Path

from autoimprove.errors import Failure, Refused
from autoimprove.files import digest, write_atomically
from autoimprove.wording import listing

SKILLS = ("auto-improve", "baseline-spec", "autoresearch-prompt", "auto-illustrate")
HOSTS = {"claude": ".claude/skills", "agents": ".agents/skills"}
LAUNCHERS = ("scripts/auto-improve", "scripts/autoresearch-prompt")
MANIFEST = ".installed.json"
PACKAGE = Path(__file__).resolve().parents[1]


def _sources() -> tuple[Path, Path]:
    """The folder of skills and the folder of launchers: in a wheel, else in a checkout or a copy."""
    in_wheel = PACKAGE.with_name("autoimprove_skills")
    if (PACKAGE.parent / "bootstrap.py").exists():
        return PACKAGE.parents[2], PACKAGE.parent
    return in_wheel, in_wheel / "auto-improve" / "scripts"


def _tree(folder: Path, prefix: str, skip: str = "") -> dict[str, bytes]:
    def wanted(name: str) -> bool:
        return name == ".gitattributes" or not (name.startswith(".") or name in ("__pycache__", "uv.lock", skip))

    files = {}
    for top, folders, names in os.walk(folder):
        folders[:] = filter(wanted, folders)
        for path in (Path(top, name) for name in names if wanted(name)):
            files[f"{prefix}{path.relative_to(folder)}"] = _read(path)
    return files


def _read(path: Path) -> bytes:
    """A file as it was committed, whatever git's core.autocrlf and core.symlinks made of it."""
    data = path.read_bytes()
    if link := re.fullmatch(rb"scripts/autoimprove/(\S+)", data):
        return _read(PACKAGE / link[1].decode())
    return data.replace(b"\r\n", b"\n")


def _contents(skill: str) -> dict[str, bytes]:
    skills, scripts = _sources()
    if not (skills / skill / "SKILL.md").exists():
        raise Failure(f"this copy of auto-improve does not hold the {skill} skill", "run `install` from a clone")
    files = _tree(skills / skill, "", skip="scripts") | _tree(scripts, "scripts/", skip="autoimprove")
    return files | _tree(PACKAGE, "scripts/autoimprove/")


class Update:
    """What bringing one skill's folder up to date would change."""

    def __init__(self, folder: Path, wanted: dict[str, bytes]) -> None:
        self.folder, self.wanted = folder, wanted
        try:
            installed = json.loads((folder / MANIFEST).read_bytes())
        except (FileNotFoundError, ValueError):
            installed = {}
        self.changes: list[str] = []
        self.conflicts: list[str] = []
        for name in sorted(wanted.keys() | {name for name in installed if ".." not in name and name[:1] != "/"}):
            present = digest(_read(folder / name)) if (folder / name).is_file() else None
            new = digest(wanted[name]) if name in wanted else None
            edited = present not in (None, installed.get(name))
            # An edit to a file that has no newer version simply stays.
            if present != new and not (edited and new in (None, installed.get(name))):
                (self.conflicts if edited else self.changes).append(name)

    def apply(self) -> None:
        for name in self.conflicts:
            edited = (self.folder / name).read_bytes()
            write_atomically(self.folder / f"{name}.{digest(edited)[:6]}.orig", edited)
        for name in self.changes + self.conflicts:
            path = self.folder / name
            if name in self.wanted:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)
                path.write_bytes(self.wanted[name])
                path.chmod(0o755 if name in LAUNCHERS else 0o644)
            else:
                path.unlink()
        manifest = {name: digest(data) for name, data in sorted(self.wanted.items())}
        write_atomically(self.folder / MANIFEST, json.dumps(manifest, indent=0).encode())


def install(repo: Path, skills: tuple[str, ...], host: str, force: bool) -> dict[str, str]:
    """What happened to each skill's folder. Nothing is written if any edit is in the way."""
    chosen = skills or [skill for skill in SKILLS if (_sources()[0] / skill / "SKILL.md").exists()]
    updates = [Update(repo / HOSTS[host] / skill, _contents(skill)) for skill in chosen]
    edited = [str(update.folder / name) for update in updates for name in update.conflicts]
    if edited and not force:
        raise Refused(
            f"refused: these files differ from what was installed, and would be overwritten: {listing(edited)}",
            "run it again with --force, which keeps each of them beside the new one, ending in .orig",
            edited=edited,
        )
    results = {}
    for update in updates:
        changed = "updated" if update.changes or update.conflicts else "up to date"
        results[str(update.folder)] = changed if update.folder.exists() else "installed"
        update.apply()
    return results
