"""Tests that need PostgreSQL, Valkey, Kafka or HAProxy."""
