# Runs $program from the folder $here, in a cached environment outside the project. The launchers source this.
# It is shell so that a warm start pays for one Python start-up, not two.
# shellcheck shell=dash disable=SC2154
set -eu

# By writing, since a sandbox can deny what the permissions allow.
writable() { { [ -d "$1" ] || mkdir -p "$1"; } 2>/dev/null && true 2>/dev/null >>"$1/.writable"; }

# core.ready takes the interpreter's date, so the imports are tried again only after that has changed.
usable() {
    python=$1/bin/python ready=$1/core.ready
    [ -e "$ready" ] && [ -x "$python" ] || return 1
    [ "$python" -nt "$ready" ] || [ "$python" -ot "$ready" ] || return 0
    "$python" -I -c 'import msgspec' 2>/dev/null || return 1
    touch -r "$python" "$ready" 2>/dev/null || true
}

if [ -f "$here/../../baseline-spec/scripts" ]; then
    echo "warning: git made this checkout's links into text files, so only the auto-improve skill works in place;" \
        "use \`auto-improve install\`, or \`git clone -c core.symlinks=true\`" >&2
fi

# The same choice as cache_folder in files.py.
usual=${AUTO_IMPROVE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/auto-improve}
cache=$usual
if ! writable "$cache"; then
    cache=${TMPDIR:-/tmp}/auto-improve-cache-$(id -u)
    (umask 077 && mkdir -p "$cache") 2>/dev/null || true
    if [ -L "$cache" ] || [ ! -O "$cache" ] || ! chmod 700 "$cache"; then
        echo "$usual is read-only, and $cache is not a folder of yours; set AUTO_IMPROVE_CACHE to one" >&2
        exit 1
    fi
fi

# An environment that was built outside a sandbox is used inside it too, where there may be no network.
pins=$(cat "$here"/locks/*.txt | cksum)
environment=$usual/env-${pins%% *}
usable "$environment" || environment=$cache/env-${pins%% *}
if ! usable "$environment"; then
    sh "$here/bootstrap.sh" "$environment" core >&2
fi
exec "$environment/bin/python" -I -X "pycache_prefix=$cache/bytecode" "$here/autoimprove/__main__.py" "$program" "$@"
