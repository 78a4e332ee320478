package fleet

// In reach, results and events, the minion "" is the master itself.
const firstTables = `
CREATE TABLE console_masters (
	id TEXT PRIMARY KEY, key_state TEXT NOT NULL, public_key TEXT NOT NULL, fingerprint TEXT NOT NULL,
	refused_fingerprint TEXT NOT NULL DEFAULT '', version TEXT NOT NULL DEFAULT '', brine BOOLEAN NOT NULL DEFAULT FALSE,
	last_seen BIGINT NOT NULL, nodegroups BYTEA);
CREATE TABLE console_cursors (master TEXT NOT NULL, journal TEXT NOT NULL, nanoseconds BIGINT NOT NULL, PRIMARY KEY (master, journal));
CREATE TABLE console_counters (name TEXT PRIMARY KEY, n BIGINT NOT NULL);
INSERT INTO console_counters VALUES ('seq', 0), ('census', 0);

CREATE TABLE console_minions (
	master TEXT NOT NULL, minion TEXT NOT NULL, key_state TEXT NOT NULL, presence TEXT NOT NULL, fingerprint TEXT NOT NULL,
	last_seen BIGINT NOT NULL, digest TEXT NOT NULL, facts BYTEA, grains BYTEA, PRIMARY KEY (minion, master));
CREATE INDEX console_minions_by_key ON console_minions (key_state, minion, master);
CREATE INDEX console_minions_by_presence ON console_minions (presence, minion, master);

CREATE TABLE console_scopes (scope TEXT PRIMARY KEY, reaches TEXT NOT NULL, used BIGINT NOT NULL);
CREATE TABLE console_reach (scope TEXT NOT NULL, master TEXT NOT NULL, minion TEXT NOT NULL, PRIMARY KEY (scope, minion, master));
CREATE INDEX console_reach_by_minion ON console_reach (minion, master);
CREATE TABLE console_minion_counts (
	scope TEXT NOT NULL, master TEXT NOT NULL, key_state TEXT NOT NULL, presence TEXT NOT NULL, n BIGINT NOT NULL,
	PRIMARY KEY (scope, master, key_state, presence));

CREATE TABLE console_jobs (
	jid TEXT PRIMARY KEY, kind TEXT NOT NULL, fun TEXT NOT NULL, arguments TEXT NOT NULL, target TEXT NOT NULL,
	user_name TEXT NOT NULL, started BIGINT NOT NULL, user_id TEXT NOT NULL DEFAULT '',
	job_uuid TEXT NOT NULL DEFAULT '', tgt_uuid TEXT NOT NULL DEFAULT '', schedule_uuid TEXT NOT NULL DEFAULT '',
	unanswered BIGINT NOT NULL DEFAULT 0, faults BIGINT NOT NULL DEFAULT 0, stopped BOOLEAN NOT NULL DEFAULT FALSE);
CREATE INDEX console_jobs_by_time ON console_jobs (started, jid);
CREATE TABLE console_commands (
	jid TEXT NOT NULL, master TEXT NOT NULL, target TEXT NOT NULL, target_type TEXT NOT NULL, expires BIGINT NOT NULL,
	args BYTEA, kwargs BYTEA, stage TEXT NOT NULL DEFAULT 'waiting',
	success BOOLEAN NOT NULL DEFAULT FALSE, error TEXT NOT NULL DEFAULT '', result BYTEA, PRIMARY KEY (jid, master));
CREATE INDEX console_commands_open ON console_commands (master) WHERE stage IN ('waiting', 'taken');
CREATE TABLE console_results (
	jid TEXT NOT NULL, master TEXT NOT NULL, minion TEXT NOT NULL, outcome TEXT NOT NULL, at BIGINT NOT NULL, retcode BIGINT NOT NULL,
	states_passed BIGINT NOT NULL, states_changed BIGINT NOT NULL, states_failed BIGINT NOT NULL, progress TEXT NOT NULL,
	size BIGINT NOT NULL, secret BOOLEAN NOT NULL, seq BIGINT NOT NULL, PRIMARY KEY (jid, minion, master));
CREATE INDEX console_results_by_outcome ON console_results (jid, outcome, minion, master);
CREATE INDEX console_results_by_minion ON console_results (minion, at);
CREATE INDEX console_results_pending ON console_results (at) WHERE outcome = 'pending';
CREATE TABLE console_returns (jid TEXT NOT NULL, master TEXT NOT NULL, minion TEXT NOT NULL, body BYTEA NOT NULL, PRIMARY KEY (jid, minion, master));
CREATE TABLE console_tallies (
	scope TEXT NOT NULL, jid TEXT NOT NULL, pending BIGINT NOT NULL, succeeded BIGINT NOT NULL, changed BIGINT NOT NULL,
	failed BIGINT NOT NULL, not_connected BIGINT NOT NULL, lost BIGINT NOT NULL, PRIMARY KEY (jid, scope));

CREATE TABLE console_events (seq BIGINT PRIMARY KEY, master TEXT NOT NULL, minion TEXT NOT NULL, at BIGINT NOT NULL, tag TEXT NOT NULL, data BYTEA);
CREATE INDEX console_events_by_time ON console_events (at);

CREATE TABLE console_targets (
	uuid TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL, description TEXT NOT NULL, tgt TEXT NOT NULL, revision BIGINT NOT NULL)`

const resultOrder = `
CREATE INDEX console_results_by_seq ON console_results (seq);
INSERT INTO console_counters VALUES ('read', 0)`

const targetEditors = "ALTER TABLE console_targets ADD COLUMN editor TEXT NOT NULL DEFAULT ''"
