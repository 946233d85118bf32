#!/usr/bin/env bash
# Makes Flagfall's topics and lets it write to them. Run it once, with Kafka's bin/ on the PATH:
#
#   topics.sh --bootstrap-server HOST:PORT --command-config admin.properties
set -euo pipefail
replicas=${REPLICAS:-3}
create=(kafka-topics.sh "$@" --create --if-not-exists --replication-factor "$replicas")

"${create[@]}" --topic flagfall.pings --partitions 24 --config retention.ms=$((7 * 86400000))
# An event that Kafka has acknowledged is not sent again, so most replicas must have it.
"${create[@]}" --topic flagfall.events --partitions 6 --config retention.ms=$((30 * 86400000)) \
    --config min.insync.replicas=$((replicas / 2 + 1))

kafka-acls.sh "$@" --add --allow-principal User:flagfall --operation Write --operation Describe \
    --topic flagfall.pings --topic flagfall.events
