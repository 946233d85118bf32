/* The stored procedures, through which all writing goes. Any thread.
 *
 * Each commits by itself, inside its CALL. A plain statement keeps its locks until the client's
 * Sync arrives, and before PostgreSQL 17 no timeout runs during that wait, so a node that was
 * paused there would block a takeover for as long as it slept. */
#ifndef FF_STORE_POSTGRES_PROCEDURES_H
#define FF_STORE_POSTGRES_PROCEDURES_H

/* What {build} stands for in their names. It is a digest of their text, so that during a rolling
 * upgrade each version calls its own. */
const char *ff_pg_build_name(void);

/* The SQL that creates them. */
const char *ff_pg_procedures(void);

#endif
