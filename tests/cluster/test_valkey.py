"""The post between nodes, on real servers. The checks are in tests/unit/bus/test_valkey.c."""

import json
import os
import subprocess

import pytest

from harness.process import BINARY
from servers import Valkey


def run(name, url, deeds=None):
    """Runs one C test, does what it asks for, and returns all that it printed."""
    lines = []
    with subprocess.Popen(
        [BINARY.parent / "tests" / "test_bus_valkey", name],
        env=os.environ | {"FLAGFALL_TEST_BUS_URL": url},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as test:
        for line in test.stdout:
            lines.append(line)
            if line.startswith("please "):
                deeds[line.removeprefix("please ").strip()]()
                print(file=test.stdin, flush=True)
    output = "".join(lines)
    assert test.returncode == 0, output
    assert f"OK ] {name}" in output
    return output


def said(output, event):
    lines = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    return [line["message"] for line in lines if line["event"] == event]


@pytest.mark.parametrize(
    "name",
    [
        "parcels_keep_their_order_whether_for_one_node_or_all",
        "a_node_that_leaves_is_heard_out_and_then_lost",
        "a_stuck_city_closes_its_own_way_and_no_other",
    ],
)
def test_the_post(valkey, name):
    output = run(name, valkey.url())
    assert said(output, "bus_down") == []
    assert valkey.password not in output


def test_the_largest_parcels_fit_the_default_limits_and_the_least_rights():
    with Valkey() as server:
        server.call("CONFIG", "SET", "client-output-buffer-limit", "pubsub 32mb 8mb 60")
        rights = ["+publish", "+subscribe", "+role", "+pubsub|numsub"]  # As in docs/bus.md.
        server.call("ACL", "SETUSER", "flagfall", "-@all", *rights)
        run("the_largest_parcels_arrive_whole", server.url())


def test_a_stranger_is_named_once_by_each_node(valkey):
    complaints = said(run("nodes_with_another_secret_are_ignored", valkey.url()), "bus_stranger")
    assert sum(text.startswith("ignoring x ") for text in complaints) == 2
    assert all("FLAGFALL_SECRET" in text for text in complaints)


def test_a_paused_node_knows_it(valkey):
    output = run("a_paused_node_is_lost_and_takes_nothing_old_when_it_wakes", valkey.url())
    assert ["was paused" in text for text in said(output, "bus_down")] == [True]


def test_nodes_follow_the_master():
    with Valkey() as old, Valkey(old) as new:
        deeds = {
            "kill the master": old.kill,
            "promote the replica": new.promote,
            "start the old master as a master": old.start,
            "demote the new master": lambda: new.call("REPLICAOF", *old.address.split(":")),
        }
        output = run("nodes_follow_the_master", old.url(new), deeds)
    assert ["not master" in text for text in said(output, "bus_down")] == [False, False, True, True]
    assert [new.address in text for text in said(output, "bus_up")].count(True) == 3


def test_memory_is_bounded_while_valkey_hangs():
    with Valkey() as server:
        deeds = {"pause the master": server.pause, "wake the master": server.resume}
        output = run("memory_is_bounded_while_valkey_hangs", server.url(), deeds)
    assert ["does not answer" in text for text in said(output, "bus_down")] == [True, True]


def test_credentials():
    with Valkey() as server:
        server.call("ACL", "SETUSER", "deaf", "on", ">hunter2", "&*", "+role", "+publish")
        server.call("ACL", "SETUSER", "other", "on", ">hunter2", "&other:*", "+@all")
        for login, complaint in {
            "": "wants a password",
            "flagfall:hunter2@": "refuses the user or the password",
            ":hunter2@": "refuses the user or the password",
            "deaf:hunter2@": "does not allow this user SUBSCRIBE",
            "other:hunter2@": "does not allow this user PUBLISH",
        }.items():
            output = run("the_post_is_refused", f"redis://{login}{server.address}")
            assert complaint in output
            assert "hunter2" not in output

        server.call("ACL", "SETUSER", "default", "on", ">p@ss:/%s w", "&*", "+@all")
        url = f"valkey://:p%40ss%3A%2F%25s%20w@{server.address}/3"
        run("a_node_that_leaves_is_heard_out_and_then_lost", url)
