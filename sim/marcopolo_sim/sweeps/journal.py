"""Finished runs, kept as each arrives. SQLite makes that safe against a kill and against a second sweep."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from marcopolo.errors import InputError
from marcopolo_sim.sweeps.plan import Case, Row

VERSION = 1


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, case: Case, seed: int, measured: Row) -> None:
        self._database.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", (case.key, seed, json.dumps(measured)))

    def finished(self, case: Case) -> dict[int, Row]:
        """What was measured, by seed."""
        found = self._database.execute("SELECT seed, measured FROM runs WHERE key = ?", (case.key,))
        return {seed: json.loads(measured) for seed, measured in found}


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise InputError(f"{path} is of version {version}, and this marcopolo reads version {VERSION}")
            # A run takes milliseconds, and so would a wait for the disk.
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS runs (key, seed, measured, PRIMARY KEY (key, seed))")
            database.execute(f"PRAGMA user_version = {VERSION}")
            yield Journal(database)
    except sqlite3.DatabaseError as error:
        raise InputError(f"cannot use {path}: {error}") from None
