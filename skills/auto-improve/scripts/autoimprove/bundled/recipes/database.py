"""Judge reads of a SQLite database, with writes between them so that a stale answer shows.

Usage: database.py load|read DATABASE QUERIES.sql
       database.py load|read DATABASE FILE:APP URL...

`load` is off the clock. It varies the data by the seed on standard input, and then runs what is not a query in
QUERIES.sql, or starts the WSGI application. A DATABASE named NAME.sql is a script, and is loaded into NAME.db.
"""

import os
import pickle
import random
import re
import runpy
import sqlite3
import sys
from pathlib import Path
from urllib.parse import unquote
from wsgiref.util import setup_testing_defaults

READS = 4
MOST_WRITES = 100  # of each kind to one table between two reads; they are on the clock
PLAN = Path(os.environ["TMPDIR"], "writes.pickle")
QUOTED = r"""--[^\n]*|/\*(?s:.*?)\*/|'[^']*'|"[^"]*\""""


def quote(name):
    return '"' + name.replace('"', '""') + '"'


def plan_writes(db, rng):
    """Lists of (statement, rows), one for before each read. Rows that others refer to are never deleted."""
    listed = db.execute("select name from pragma_table_list where type = 'table' and name not like 'sqlite%'")
    tables = sorted(name for (name,) in listed)
    parents = {row[2] for name in tables for row in db.execute("select * from pragma_foreign_key_list(?)", [name])}
    plan = [[] for _ in range(READS)]
    for name in tables:
        columns = db.execute("select name, pk from pragma_table_info(?)", [name]).fetchall()
        keys = [quote(column) for column, is_key in columns if is_key] or ["rowid"]
        others = [quote(column) for column, is_key in columns if not is_key]
        table, listing = quote(name), ", ".join(keys + others)
        where = " and ".join(f"{key} is ?" for key in keys)
        insert = f"insert or ignore into {table} ({listing}) values ({', '.join('?' * len(keys + others))})"
        rows = db.execute(f"select {listing} from {table}").fetchall()
        count, deleted = min(len(rows), MOST_WRITES, 1 + len(rows) // 50), []
        for writes in plan:
            for index, column in enumerate(others, len(keys)):
                changes = [(rng.choice(rows)[index], *row[: len(keys)]) for row in rng.sample(rows, count)]
                writes.append((f"update or ignore {table} set {column} = ? where {where}", changes))
            if name not in parents:
                writes.append((insert, deleted))
                deleted = rng.sample(rows, count)
                writes.append((f"delete from {table} where {where}", [row[: len(keys)] for row in deleted]))
    return plan


def write(db, writes):
    with db:
        for statement, rows in writes:
            db.executemany(statement, rows)


def statements(file):
    """Each one, and its words outside quotes, comments and brackets."""
    statement = ""
    for piece in Path(file).read_text(encoding="utf-8-sig").split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement, outline(statement)
            statement = ""
    yield statement, outline(statement)


def outline(statement):
    text, found = re.sub(QUOTED, " ", statement), True
    while found:
        text, found = re.subn(r"\([^()]*\)", " ", text)
    return " ".join(text.lower().split())


def is_query(words):
    return words.startswith(("select", "with", "values"))


def print_queries(db, file):
    for statement, words in statements(file):
        if is_query(words):
            cursor = db.execute(statement)
            rows, ordered = [repr(row) for row in cursor], "order by" in words
            print([column[0] for column in cursor.description], "in order" if ordered else "in any order")
            print(*(rows if ordered else sorted(rows)), sep="\n")


def application(reference):
    file, _, name = reference.rpartition(":")
    sys.path[:0] = [os.getcwd(), os.path.dirname(file)]
    return runpy.run_path(file, run_name=Path(file).stem)[name]


def print_response(app, url):
    path, _, query = url.partition("?")
    environment = {"PATH_INFO": unquote(path, "latin-1"), "QUERY_STRING": query}
    setup_testing_defaults(environment)

    def start(status, headers, error=None):
        if status >= "400":
            sys.exit(f"{url} gave {status}")
        print(url, status, [header for header in headers if header[0].lower() != "content-length"])

    print(b"".join(app(environment, start)).decode(errors="backslashreplace"))


def main(step, source, reader, *urls):
    file = re.sub(r"\.sql$", ".db", source)
    if step == "load" and file != source:
        Path(file).unlink(missing_ok=True)
    db = sqlite3.connect(file)
    db.execute("pragma synchronous = off")
    if step == "load":
        if file != source:
            db.executescript(Path(source).read_text(encoding="utf-8-sig"))
        first, *later = plan_writes(db, random.Random(sys.stdin.buffer.read()))
        write(db, first)
        PLAN.write_bytes(pickle.dumps([[], *later]))
        if urls:
            application(reader)
        else:
            db.executescript("\n".join(statement for statement, words in statements(reader) if not is_query(words)))
        return
    app = application(reader) if urls else None
    for writes in pickle.loads(PLAN.read_bytes()):
        write(db, writes)
        for url in urls:
            print_response(app, url)
        if not urls:
            print_queries(db, reader)


if __name__ == "__main__":
    main(*sys.argv[1:])
