"""Real servers on loopback, for the tests and for scripts/cluster.

`scripts/setup servers` installs them, and they run with the configuration in deploy/. Each is a
context manager that starts it on a free port, with passwords, and ends it and removes its files.
"""

from .cluster import Cluster, Node
from .haproxy import HAProxy
from .kafka import Kafka
from .postgres import Postgres
from .valkey import Valkey

__all__ = ["Cluster", "HAProxy", "Kafka", "Node", "Postgres", "Valkey"]
