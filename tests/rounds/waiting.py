"""Hold a sample still, so that a test can break something in mid-round."""

import time

import psutil


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def hanging(mark):
    """Shell that hangs the first time, and leaves its process id in `mark`."""
    return f'[ -e "{mark}" ] || {{ echo $$ > "{mark}.new"; mv "{mark}.new" "{mark}"; sleep 600; }}'


def has_ended(mark):
    try:
        return psutil.Process(int(mark.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
