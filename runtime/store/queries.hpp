#pragma once

#include "store/database.hpp"

/// Every statement of the stores: SQLite's text, and then PostgreSQL's if that differs.
namespace mainspring::detail::store::sql {

inline constexpr Query begin{"BEGIN IMMEDIATE", "BEGIN"};
inline constexpr Query commit{"COMMIT"};
inline constexpr Query notify{nullptr,
                              "SELECT pg_notify(encode($1, 'escape'), encode(notification, "
                              "'escape')) FROM unnest($2) notification"};

// The format

inline constexpr Query find_tables{
    "SELECT 1 FROM sqlite_master WHERE name = 'mainspring_format'",
    "SELECT 1::bigint FROM pg_tables "
    "WHERE tablename = 'mainspring_format' AND schemaname = ANY (current_schemas(false))"};
inline constexpr Query read_format{"SELECT version FROM mainspring_format"};
inline constexpr Query write_format{"UPDATE mainspring_format SET version = $1"};
inline constexpr Query lock_format{nullptr, "SELECT pg_advisory_xact_lock(hashtext('mainspring'))"};
inline constexpr Query use_write_ahead_log{"PRAGMA journal_mode = WAL", nullptr};

// Nodes

inline constexpr Query read_membership{
    "SELECT version, mainspring_now(), id, name, started, seen, expires FROM mainspring_format "
    "LEFT JOIN mainspring_nodes ON application = $1 ORDER BY started, id"};
inline constexpr Query join{
    "INSERT INTO mainspring_nodes (application, id, name, started, seen, expires) "
    "VALUES ($1, $2, $3, mainspring_now(), mainspring_now(), mainspring_now() + $4)"};
inline constexpr Query renew{
    "UPDATE mainspring_nodes SET seen = mainspring_now(), expires = mainspring_now() + $2 "
    "WHERE id = $1 RETURNING id"};
inline constexpr Query leave{"DELETE FROM mainspring_nodes WHERE id = $1"};
inline constexpr Query evict{
    "DELETE FROM mainspring_nodes WHERE id = $1 AND expires < mainspring_now() RETURNING id"};
inline constexpr Query disconnect{
    nullptr,
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
    "WHERE application_name = encode($1, 'escape') AND usename = current_user "
    "AND datname = current_database()"};

// Jobs

inline constexpr Query find_jobs{
    "SELECT id, name FROM mainspring_jobs WHERE application = $1 AND name = $2",
    "SELECT id, name FROM unnest($2) wanted, "
    "LATERAL (SELECT * FROM mainspring_jobs WHERE application = $1 AND name = wanted LIMIT 1) job"};
inline constexpr Query add_jobs{
    "INSERT INTO mainspring_jobs (application, name, state) VALUES ($1, $2, $3) "
    "RETURNING id, name",
    "INSERT INTO mainspring_jobs (application, name, state) SELECT $1, unnest($2), $3 "
    "ON CONFLICT DO NOTHING RETURNING id, name"};
inline constexpr Query read_jobs{"SELECT id, state FROM mainspring_jobs WHERE id = $1",
                                 "SELECT id, state FROM mainspring_jobs WHERE id = ANY ($1)"};
inline constexpr Query lock_jobs{
    read_jobs.sqlite,
    "SELECT id, state FROM mainspring_jobs WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED"};
inline constexpr Query write_jobs{
    "UPDATE mainspring_jobs SET state = $2 WHERE id = $1",
    "UPDATE mainspring_jobs job SET state = given.state FROM unnest($1, $2) given (id, state) "
    "WHERE job.id = given.id"};
inline constexpr Query list_jobs{
    "SELECT id, name FROM mainspring_jobs WHERE application = $1 AND name > $2 "
    "ORDER BY name LIMIT $3"};
inline constexpr Query erase_jobs{"DELETE FROM mainspring_jobs WHERE id = $1",
                                  "DELETE FROM mainspring_jobs WHERE id = ANY ($1)"};

// History

inline constexpr Query write_history{
    "INSERT OR REPLACE INTO mainspring_history VALUES ($1, $2, $3, $4)",
    "INSERT INTO mainspring_history SELECT * FROM unnest($1, $2, $3, $4) "
    "ON CONFLICT (job, place) DO UPDATE SET number = excluded.number, run = excluded.run"};
inline constexpr Query read_history{
    "SELECT run FROM mainspring_history "
    "WHERE job = (SELECT id FROM mainspring_jobs WHERE application = $1 AND name = $2) "
    "ORDER BY number DESC LIMIT $3"};
inline constexpr Query erase_history{"DELETE FROM mainspring_history WHERE job = $1",
                                     "DELETE FROM mainspring_history WHERE job = ANY ($1)"};

// Calls

inline constexpr Query add_calls{
    "INSERT INTO mainspring_calls (application, method, arguments, stored, due) "
    "VALUES ($1, $2, $3, mainspring_now(), mainspring_now())",
    "INSERT INTO mainspring_calls (application, method, arguments, stored, due) "
    "SELECT $1, *, mainspring_now(), mainspring_now() FROM unnest($2, $3)"};
inline constexpr Query lock_due_calls{
    "SELECT id, length(arguments) FROM mainspring_calls WHERE application = $1 AND method = $2 "
    "AND node IS NULL AND failed IS NULL AND due <= $3 ORDER BY due, id LIMIT $4",
    "SELECT id, length(arguments)::bigint FROM mainspring_calls "
    "WHERE application = $1 AND method = $2 AND node IS NULL AND failed IS NULL AND due <= $3 "
    "ORDER BY due, id LIMIT $4 FOR NO KEY UPDATE SKIP LOCKED"};
inline constexpr Query claim_calls{
    "UPDATE mainspring_calls SET node = $2, attempts = attempts + 1 WHERE id = $1 "
    "RETURNING id, node, attempts, due, method, arguments, error",
    "UPDATE mainspring_calls SET node = $2, attempts = attempts + 1 WHERE id = ANY ($1) "
    "RETURNING id, node, attempts, due, method, arguments, error"};
inline constexpr Query held_calls{
    "SELECT id, node, attempts, due, method, '', error FROM mainspring_calls "
    "WHERE application = $1 AND node IS NOT NULL"};
inline constexpr Query release_calls{
    "UPDATE mainspring_calls SET node = NULL, attempts = $4, due = $5, failed = nullif($6, 0), "
    "error = $7 WHERE id = $1 AND node = $2 AND attempts = $3",
    "UPDATE mainspring_calls held SET node = NULL, attempts = given.made, due = given.due, "
    "failed = nullif(given.failed, 0), error = given.error "
    "FROM unnest($1, $2, $3, $4, $5, $6, $7) given (id, node, attempt, made, due, failed, error) "
    "WHERE held.id = given.id AND held.node + 0 = given.node AND held.attempts = given.attempt"};
inline constexpr Query erase_calls{"DELETE FROM mainspring_calls WHERE id = $1",
                                   "DELETE FROM mainspring_calls WHERE id = ANY ($1)"};
inline constexpr Query next_call{
    "SELECT due FROM mainspring_calls WHERE application = $1 AND method = $2 "
    "AND node IS NULL AND failed IS NULL ORDER BY due LIMIT 1"};
inline constexpr Query next_method{
    "SELECT method, due FROM mainspring_calls WHERE application = $1 AND method > $2 "
    "AND node IS NULL AND failed IS NULL ORDER BY method, due LIMIT 1"};
inline constexpr Query last_failed_method{
    "SELECT method FROM mainspring_calls WHERE application = $1 AND failed IS NOT NULL "
    "ORDER BY failed DESC, id DESC LIMIT 1"};
inline constexpr Query failed_calls{
    "SELECT id, method, arguments, stored, failed, attempts, error FROM mainspring_calls "
    "WHERE application = $1 AND failed IS NOT NULL ORDER BY failed DESC, id DESC LIMIT $2"};
inline constexpr Query retry_call{
    "UPDATE mainspring_calls SET failed = NULL, attempts = 0, due = mainspring_now() "
    "WHERE application = $1 AND id = $2 AND failed IS NOT NULL RETURNING method"};
inline constexpr Query discard_call{
    "DELETE FROM mainspring_calls WHERE application = $1 AND id = $2 AND failed IS NOT NULL "
    "RETURNING id"};

}  // namespace mainspring::detail::store::sql
