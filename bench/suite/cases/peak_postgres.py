"""The same on PostgreSQL, which waits for its disk, has no standby and shares the load's core."""

from collections.abc import Iterator

from servers.postgres import Postgres

from ..figures import Figure
from ..rig import Rig
from . import _peak

# As for any database of some size. The rest is deploy/postgresql/flagfall.conf, and the defaults.
SETTINGS = "ALTER SYSTEM SET shared_buffers = '1GB'; ALTER SYSTEM SET max_wal_size = '4GB'"


def run(rig: Rig) -> Iterator[Figure]:
    with Postgres(durable=True) as database:
        database.sql(SETTINGS)
        database.stop()
        database.start()
        yield from _peak.figures("PostgreSQL", _peak.play(rig, database, database.url()))
