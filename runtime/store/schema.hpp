#pragma once

#include "store/database.hpp"

#include <array>

namespace mainspring::detail::store {

/// Entry N takes the tables from format N to format N + 1. A change to the tables, or to what is
/// encoded in them, is one more entry.
///
/// Times are nanoseconds since 1970. No index covers what a run changes in a job's row, so that
/// PostgreSQL updates it within its page: nodes know from their own copies which jobs are due.
inline constexpr std::array migrations{Query{
    R"(
    CREATE TABLE mainspring_format (version INTEGER NOT NULL);
    INSERT INTO mainspring_format VALUES (0);
    CREATE TABLE mainspring_nodes (
      id INTEGER PRIMARY KEY, application TEXT NOT NULL, name TEXT NOT NULL,
      started INTEGER NOT NULL, seen INTEGER NOT NULL, expires INTEGER NOT NULL);
    CREATE TABLE mainspring_jobs (
      id INTEGER PRIMARY KEY AUTOINCREMENT, application TEXT NOT NULL, name TEXT NOT NULL,
      state TEXT NOT NULL, UNIQUE (application, name));
    CREATE TABLE mainspring_history (
      job INTEGER, place INTEGER, number INTEGER NOT NULL, run TEXT NOT NULL,
      PRIMARY KEY (job, place)) WITHOUT ROWID;
    CREATE TABLE mainspring_calls (
      id INTEGER PRIMARY KEY AUTOINCREMENT, application TEXT NOT NULL, method TEXT NOT NULL,
      stored INTEGER NOT NULL, due INTEGER NOT NULL, attempts INTEGER NOT NULL DEFAULT 0,
      node INTEGER, failed INTEGER, error TEXT NOT NULL DEFAULT '', arguments TEXT NOT NULL);
    CREATE INDEX mainspring_calls_waiting ON mainspring_calls (application, method, due, id)
      WHERE node IS NULL AND failed IS NULL;
    CREATE INDEX mainspring_calls_held ON mainspring_calls (application) WHERE node IS NOT NULL;
    CREATE INDEX mainspring_calls_failed ON mainspring_calls (application, failed, id)
      WHERE failed IS NOT NULL;
    )",
    R"(
    CREATE OR REPLACE FUNCTION mainspring_now() RETURNS bigint LANGUAGE sql STABLE
      AS 'SELECT (extract(epoch FROM statement_timestamp()) * 1000000)::bigint * 1000';
    CREATE TABLE mainspring_format (version bigint NOT NULL);
    INSERT INTO mainspring_format VALUES (0);
    CREATE TABLE mainspring_nodes (
      id bigint PRIMARY KEY, application bytea NOT NULL, name bytea NOT NULL,
      started bigint NOT NULL, seen bigint NOT NULL, expires bigint NOT NULL);
    CREATE TABLE mainspring_jobs (
      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, application bytea NOT NULL,
      name bytea NOT NULL, state bytea NOT NULL, UNIQUE (application, name))
      WITH (fillfactor = 50);
    CREATE TABLE mainspring_history (
      job bigint, place bigint, number bigint NOT NULL, run bytea NOT NULL,
      PRIMARY KEY (job, place)) WITH (fillfactor = 70);
    CREATE TABLE mainspring_calls (
      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, application bytea NOT NULL,
      method bytea NOT NULL, stored bigint NOT NULL, due bigint NOT NULL,
      attempts bigint NOT NULL DEFAULT 0, node bigint, failed bigint,
      error bytea NOT NULL DEFAULT '', arguments bytea NOT NULL);
    CREATE INDEX mainspring_calls_waiting ON mainspring_calls (application, method, due, id)
      WHERE node IS NULL AND failed IS NULL;
    CREATE INDEX mainspring_calls_held ON mainspring_calls (application) WHERE node IS NOT NULL;
    CREATE INDEX mainspring_calls_failed ON mainspring_calls (application, failed, id)
      WHERE failed IS NOT NULL;
    )"}};

}  // namespace mainspring::detail::store
