"""A Kafka broker that is its own KRaft controller, and kcat as a client that is not ours."""

import base64
import json
import os
import re
import secrets
import shlex
from typing import Any

from .daemon import DEPS, HOST, ROOT, Arguments, Daemon, ServerError, deployed, program, run

# A small heap, and the compiler and the collector that start soonest.
JAVA_OPTIONS = ["-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]

PLAIN_LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
TOOLS = {"kafka-topics.sh": "TopicCommand", "kafka-acls.sh": "AclCommand"}


class Kafka(Daemon):
    """A topic is made on first use, with three partitions, and Flagfall's user may do anything;
    unless it is strict, as a real one would be, and has only what set_up_as_deployed() gives.

    It takes only SASL/PLAIN logins: Kafka 4 refuses the SCRAM of Debian 12's librdkafka.
    """

    def __init__(self, strict: bool = False) -> None:
        super().__init__()
        self._strict = strict
        self.password = secrets.token_hex(12)
        self._controller_port = self._reserve_port()

    def url(self) -> str:
        """For log.url."""
        return f"kafka://flagfall:{self.password}@{self.address}?security.protocol=sasl_plaintext"

    def set_up_as_deployed(self) -> None:
        """Runs deploy/kafka/topics.sh. Maven has Kafka's tools, but not their shell scripts."""
        for name, tool in TOOLS.items():
            command = shlex.join(map(str, self._java(f"org.apache.kafka.tools.{tool}")))
            (self.folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (self.folder / name).chmod(0o700)
        login = self.folder / "admin.properties"
        login.write_text(
            "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"
            f'sasl.jaas.config={PLAIN_LOGIN} username="admin" password="{self.password}";\n'
        )
        script = ROOT / "deploy/kafka/topics.sh"
        run(
            [script, "--bootstrap-server", self.address, "--command-config", login],
            env={"PATH": f"{self.folder}:{os.defpath}", "REPLICAS": "1"},
        )

    def kcat(self, *arguments: str, text: str = "") -> str:
        login = {
            "security.protocol": "SASL_PLAINTEXT",
            "sasl.mechanism": "PLAIN",
            "sasl.username": "admin",
            "sasl.password": self.password,
        }
        options = [f"-X{name}={value}" for name, value in login.items()]
        return run([program("kcat"), "-b", self.address, *options, *arguments], input=text)

    def create_topic(self, topic: str) -> None:
        def has_leaders() -> bool:
            listing = self.kcat("-LJ", "-t", topic, "-Xallow.auto.create.topics=true")
            partitions = json.loads(listing)["topics"][0]["partitions"]
            return bool(partitions) and all(each["leader"] >= 0 for each in partitions)

        self._wait_until(has_leaders, f"the topic {topic}")

    def produce(self, topic: str, records: list[tuple[str, str]]) -> None:
        """Each is a key and a value, with no tab or line break."""
        lines = "".join(f"{key}\t{value}\n" for key, value in records)
        self.kcat("-P", "-t", topic, "-K", "\t", text=lines)

    def consume(self, topic: str) -> list[dict[str, Any]]:
        """All that the topic holds, each with its `partition`, `offset`, `key` and `payload`."""
        self.create_topic(topic)
        output = self.kcat("-CJeq", "-t", topic, "-o", "beginning", "-Xfetch.wait.max.ms=20")
        return [json.loads(line) for line in output.splitlines()]

    def _java(self, *arguments: str) -> Arguments:
        if not (DEPS / "kafka").exists():
            raise ServerError("Kafka is missing: run `scripts/setup servers`")
        options = [*JAVA_OPTIONS, f"-Djava.io.tmpdir={self.folder}"]
        options.append("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
        return [program("java"), *options, "-cp", f"{DEPS}/kafka/*", *arguments]

    def _settings(self) -> dict[str, object]:
        controller = f"{HOST}:{self._controller_port}"
        login = f'username="admin" password="{self.password}" user_admin="{self.password}"'
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"CLIENTS://{self.address},CONTROLLER://{controller}",
            "listener.security.protocol.map": "CLIENTS:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "CLIENTS",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "sasl.mechanism.controller.protocol": "PLAIN",
            "listener.name.controller.plain.sasl.jaas.config": f"{PLAIN_LOGIN} {login};",
            "allow.everyone.if.no.acl.found": str(not self._strict).lower(),
            "auto.create.topics.enable": str(not self._strict).lower(),
            "log.dirs": self.folder / "data",
            "num.partitions": 3,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.dedupe.buffer.size": 2**21,
            # After a kill, the broker is let back in once its old session has lapsed.
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 6000,
        }

    def _command(self) -> Arguments:
        path = self.folder / "server.properties"
        if not path.exists():
            settings = re.sub(
                r"[A-Z]+_PASSWORD", self.password, deployed("kafka/server.properties")
            )
            settings += "".join(f"{key}={value}\n" for key, value in self._settings().items())
            path.write_text(settings)
            cluster_id = base64.b64encode(secrets.token_bytes(16), b"AB").decode().rstrip("=")
            run(self._java("kafka.tools.StorageTool", "format", "-c", str(path), "-t", cluster_id))
        return self._java("kafka.Kafka", str(path))

    def _is_ready(self) -> bool:
        try:
            return super()._is_ready() and bool(json.loads(self.kcat("-LJ"))["brokers"])
        except ServerError:
            return False
