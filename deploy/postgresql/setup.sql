-- Run once on the primary, as a superuser:
--     psql -v flagfall_password=... -v replicator_password=... -f setup.sql
-- Flagfall makes and migrates its own tables, so it owns its database and needs nothing more.
CREATE ROLE flagfall LOGIN PASSWORD :'flagfall_password';
CREATE DATABASE flagfall OWNER flagfall ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE flagfall FROM PUBLIC;

CREATE ROLE replicator LOGIN REPLICATION PASSWORD :'replicator_password';
