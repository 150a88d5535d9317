# SPDX-License-Identifier: Apache-2.0
"""A small service that knows nothing of Keywall, with a memory bug on request.

report    runs its SQL and prints the rows
stray     makes a stray write into SQLite's heap, as a faulty C extension might
wait      runs a query, says so, and stays until its input ends
"""

import ctypes
import hashlib
import sqlite3
import sys

SCHEMA = """
CREATE TABLE customer(id INTEGER PRIMARY KEY, region TEXT);
CREATE TABLE invoice(id INTEGER PRIMARY KEY, customer REFERENCES customer, cents INTEGER);
CREATE INDEX by_customer ON invoice(customer);
"""
REPORT = """
SELECT region, count(*), sum(cents), rank() OVER (ORDER BY sum(cents) DESC)
FROM invoice JOIN customer ON customer.id = invoice.customer GROUP BY region ORDER BY region
"""


def open_ledger() -> sqlite3.Connection:
    ledger = sqlite3.connect(":memory:")
    ledger.executescript(SCHEMA)
    regions = ["east", "north", "south", "west"]
    with ledger:
        ledger.executemany(
            "INSERT INTO customer VALUES (?, ?)", ((i, regions[i * i % 7 % 4]) for i in range(100))
        )
        ledger.executemany(
            "INSERT INTO invoice VALUES (?, ?, ?)",
            ((i, i * 31 % 100, i * 7919 % 50_000) for i in range(2000)),
        )
        ledger.execute("UPDATE invoice SET cents = cents * 9 / 10 WHERE id % 3 = 0")
        ledger.execute("DELETE FROM invoice WHERE cents < 500")
    return ledger


def report() -> None:
    ledger = open_ledger()
    for row in ledger.execute(REPORT):
        print(*row)
    invoices = ledger.execute("SELECT * FROM invoice ORDER BY cents, id").fetchall()
    digest = hashlib.sha256(repr(invoices).encode()).hexdigest()
    print(len(invoices), "invoices, digest", digest[:16])


def stray() -> None:
    library = ctypes.CDLL("libsqlite3.so.0")
    library.sqlite3_column_text.restype = ctypes.c_void_p
    database, statement = ctypes.c_void_p(), ctypes.c_void_p()
    library.sqlite3_open(b":memory:", ctypes.byref(database))
    query = b"SELECT 'owes ' || 9000"
    library.sqlite3_prepare_v2(database, query, -1, ctypes.byref(statement), None)
    library.sqlite3_step(statement)
    text = library.sqlite3_column_text(statement, 0)
    print("SQLite says:", ctypes.string_at(text).decode(), flush=True)
    ctypes.memmove(text, b"owes 0000", 9)
    print("SQLite says:", ctypes.string_at(library.sqlite3_column_text(statement, 0)).decode())


def wait() -> None:
    ledger = open_ledger()
    print("ready", flush=True)
    sys.stdin.read()
    ledger.close()


{"report": report, "stray": stray, "wait": wait}[sys.argv[1]]()
