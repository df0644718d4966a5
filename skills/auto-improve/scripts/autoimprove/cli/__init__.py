"""The two programs. A command's module is imported only when it runs."""

from autoimprove.cli.shell import Program

auto_improve = Program(
    "auto-improve",
    "Keep a change only if it is still correct and better beyond noise.",
    {
        "demo": "demo:demo",
        "profile": "prepare:profile",
        "init": "prepare:init",
        "audit": "prepare:audit",
        "start": "prepare:start",
        "try": "loop:try_",
        "undo": "loop:undo",
        "status": "inspect:status",
        "log": "inspect:log",
        "budget": "inspect:budget",
        "show": "inspect:show",
        "finish": "ending:finish",
        "abort": "ending:abort",
        "clean": "ending:clean",
        "run": "unattended:run",
        "snapshot": "by_hand:snapshot",
        "revert": "by_hand:revert",
        "isolation": "by_hand:isolation",
        "bench": "by_hand:bench",
        "illustrate": "illustrate:illustrate",
        "ui": "ui:ui",
        "install": "install:install",
        "hook": "install:hook",
    },
)

autoresearch_prompt = Program(
    "autoresearch-prompt",
    "Score a prompt on an eval set, and improve it on the auto-improve ratchet.",
    {
        "evaluate": "prompt:evaluate",
        "classify": "prompt:classify",
        "compare": "prompt:compare",
        "init": "prompt:init",
        "run": "unattended:run",
    },
)
