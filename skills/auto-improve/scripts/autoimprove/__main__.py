"""Entry by path, for the launcher and for detached work. Usage: __main__.py PROGRAM [ARGUMENT]..."""

import os
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
    from autoimprove import cli

    program = cli.autoresearch_prompt if sys.argv[1] == "autoresearch-prompt" else cli.auto_improve
    program(sys.argv[2:], prog_name=program.name)
