"""An SQLite store as the first version of the schema had it."""

import contextlib
import re
import sqlite3

from .process import ROOT


def turn_back(city):
    """Undoes every later migration in a stopped city's store."""
    schema = (ROOT / "src/store/sqlite_schema.c").read_text()
    added = re.findall(r'^ +ADD(?:_TO_BOTH\(|\("(\w+)", )"(\w+)', schema, re.M)
    with contextlib.closing(sqlite3.connect(city.data / "flagfall.db")) as store:
        store.executescript("""
            DROP TABLE passes; DROP TABLE people; DROP TABLE bookmarks;
            DROP INDEX scheduled_rides; DROP INDEX events_by_rider;
            UPDATE events SET data = json_remove(data, '$.queued', '$.source');
            PRAGMA user_version = 1;
        """)
        for table, column in [("rides", "queued"), ("rides", "promoted_ms"), *added]:
            for each in [table] if table else ["rides", "quotes"]:
                store.execute(f"ALTER TABLE {each} DROP COLUMN {column}")
