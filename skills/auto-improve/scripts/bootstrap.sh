# Runs bootstrap.py, with the same arguments, under a Python that is new enough: one on PATH, else one from uv.
# shellcheck shell=sh
set -eu
if [ "${OS:-}" = Windows_NT ]; then
    echo "auto-improve does not run on native Windows; run it inside WSL2 (\`wsl --install\`)" >&2
    exit 1
fi
script=$(cd "$(dirname "$0")" && pwd)/bootstrap.py
case $1 in /*) folder=$1 ;; *) folder=$PWD/$1 ;; esac

for python in python3 python3.16 python3.15 python3.14 python3.13 python3.12 python3.11; do
    if "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        exec "$python" -I "$script" "$folder" "$2"
    fi
done
if ! command -v uv >/dev/null; then
    echo "auto-improve needs Python 3.11 or later, or uv, on PATH; install either one" >&2
    exit 1
fi
cd / # so that uv reads the user's settings, and not a project's
export UV_NO_CACHE=1
# What uv has to download goes beside the environment, since the home folder may be read-only.
uv python find --system '>=3.11' >/dev/null 2>&1 || export UV_PYTHON_INSTALL_DIR="${folder%/*}/python"
exec uv run --no-project --python '>=3.11' python -I "$script" "$folder" "$2"
