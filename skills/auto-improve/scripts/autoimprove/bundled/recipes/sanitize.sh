#!/bin/sh
# Usage: sanitize.sh GENERATOR COMPILER ARGUMENT...
# Build with sanitizers, and fail on a leak, a bad access or undefined behaviour.
# Each input is also given cut short, since error paths are where most leaks are.
generator=$1
shift
work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
"$@" -g -fsanitize=address,undefined -fno-sanitize-recover=all -o "$work/program" || exit 1

# The program may refuse an input with a code of its own, so the sanitizers get another.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
for turn in 1 2 3; do
    AUTO_IMPROVE_SEED=$((${AUTO_IMPROVE_SEED:-0} + turn)) sh -c "$generator" >"$work/whole" || exit 1
    head -c $(($(wc -c <"$work/whole") * turn / 4 + 1)) "$work/whole" >"$work/cut"
    for input in whole cut; do
        "$work/program" <"$work/$input" >/dev/null 2>"$work/log"
        if [ $? -ge 99 ]; then
            grep -v '^$' "$work/log" | head -n 12 >&2
            exit 1
        fi
    done
done
echo "the sanitizers found nothing"
