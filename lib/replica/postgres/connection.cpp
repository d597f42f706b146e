#include "lib/replica/postgres/connection.hpp"

#include <fmt/format.h>
#include <libpq-fe.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "lib/replica/postgres/postgres.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::postgres {
namespace {

constexpr int oldest_server = 130000;

std::string one_line(std::string_view text) {
  std::string line;
  for (const char c : trimmed(text)) {
    const bool blank = c == '\n' || c == '\t' || c == ' ';
    if (!blank || !line.ends_with(' ')) line += blank ? ' ' : c;
  }
  return line;
}

std::pair<ErrorKind, const char*> meaning_of(std::string_view state) {
  // A lost connection, a shutdown, a deadlock, or a lock that was not given up in time.
  if (state.empty() || state.starts_with("08") || state.starts_with("57P") ||
      state.starts_with("40"))
    return {ErrorKind::busy, "try again"};
  if (state == "55P03") return {ErrorKind::busy, "try again, or raise --busy-timeout"};
  if (state == "2BP01" || state == "0A000")
    return {ErrorKind::conflict, "drop or change what stands in the way, and run it again"};
  if (state == "42501") {
    return {ErrorKind::forbidden,
            "the role needs USAGE and CREATE on the schema, TEMPORARY on the database, and to own "
            "the replica's tables; to make the schema, CREATE on the database; only to read the "
            "position, USAGE and SELECT"};
  }
  if (state == "53200") {
    return {ErrorKind::internal,
            "one transaction locks each table that it changes; set max_locks_per_transaction to "
            "half the number of types or more and restart PostgreSQL, or share the types among "
            "several replicas with --type and --pg-schema"};
  }
  if (state == "22P05") return {ErrorKind::bad_request, "use a database whose encoding is UTF8"};
  return {ErrorKind::internal, ""};
}

std::string local_settings_for(int server_version, std::chrono::milliseconds patience) {
  // A batch is sorted in memory if it can be. A lock_timeout of 0 would mean no limit.
  return fmt::format(
      "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0; {}"
      "SET LOCAL lock_timeout = {}; SET LOCAL extra_float_digits = 3; SET LOCAL array_nulls = on;"
      "SET LOCAL jit = off; SET LOCAL work_mem = '32MB';",
      server_version >= 170000 ? "SET LOCAL transaction_timeout = 0;" : "",
      std::clamp<std::int64_t>(patience.count(), 1, INT_MAX));
}

}  // namespace

Connection::Connection(const std::string& address, std::chrono::milliseconds patience)
    : label_{postgres_label(address)}, handle_{nullptr, PQfinish} {
  // What the address says overrides the keywords before it, and is overridden by those after.
  const std::array<const char*, 5> keywords{"fallback_application_name", "connect_timeout",
                                            "dbname", "client_encoding", nullptr};
  const std::array<const char*, 5> values{
      "omnigraph", std::getenv("PGCONNECT_TIMEOUT") == nullptr ? "10" : nullptr, address.c_str(),
      "UTF8", nullptr};
  const auto connect = [&] {
    handle_.reset(PQconnectdbParams(keywords.data(), values.data(), 1));
    activity::throw_if_interrupted();
    return alive();
  };
  if (!connect()) {
    // A server that answers a ping has refused us, unless it has only just come up, or is full.
    const PGPing ping = PQpingParams(keywords.data(), values.data(), 1);
    if (ping != PQPING_OK || !connect()) {
      const std::string why = one_line(PQerrorMessage(handle_.get()));
      const bool busy = ping == PQPING_REJECT || ping == PQPING_NO_RESPONSE ||
                        why.find("too many") != std::string::npos ||
                        why.find("connection slots") != std::string::npos;
      throw Error{busy ? ErrorKind::busy : ErrorKind::bad_request,
                  fmt::format("cannot connect to '{}': {}", label_, why),
                  busy ? "try again when the server is up"
                       : "check the database, the user and the password"};
    }
  }
  if (PQserverVersion(handle_.get()) < oldest_server) {
    throw Error{ErrorKind::bad_request, fmt::format("'{}' is older than PostgreSQL 13", label_)};
  }
  PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
  local_settings_ = local_settings_for(PQserverVersion(handle_.get()), patience);
  // The server reports these to a pooler, which keeps them for each client. A pooler also makes up
  // the process id that it tells the client.
  const Rows process =
      run("SET standard_conforming_strings = on; SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD';"
          "SELECT pg_backend_pid()");
  owns_session_ = process.at(0).at(0) == std::to_string(PQbackendPID(handle_.get()));
  if (!owns_session_) return;
  run("SET temp_buffers = '32MB';"
      "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'");
}

bool Connection::alive() const {
  return PQstatus(handle_.get()) == CONNECTION_OK;
}

ServerError Connection::failure(const pg_result* result) const {
  const auto field = [&](int code) {
    const char* text = PQresultErrorField(result, code);
    return one_line(text == nullptr ? "" : text);
  };
  const std::string state = alive() ? field(PG_DIAG_SQLSTATE) : "";
  std::string message = field(PG_DIAG_MESSAGE_PRIMARY);
  if (message.empty()) message = one_line(PQerrorMessage(handle_.get()));
  if (const std::string detail = field(PG_DIAG_MESSAGE_DETAIL); !detail.empty())
    message += ": " + detail;
  const auto [kind, hint] = meaning_of(state);
  return {{kind, fmt::format("cannot use the replica '{}': {}", label_, message),
           *hint == '\0' ? field(PG_DIAG_MESSAGE_HINT) : hint},
          state};
}

Connection::Result Connection::checked(pg_result* result) const {
  Result owned{result, PQclear};
  activity::throw_if_interrupted();
  const ExecStatusType status = PQresultStatus(result);
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_IN)
    return owned;
  const ServerError error = failure(result);
  // A transaction keeps every lock to its end, so fewer blocks at once may fit the server's table.
  if (error.state == "53200") throw BatchRefused{error};
  throw ServerError{error};
}

void Connection::begin(std::string_view mode) {
  const Result begun =
      checked(PQexec(handle_.get(), fmt::format("BEGIN {}; {}", mode, local_settings_).c_str()));
}

Connection::Rows Connection::run(const std::string& sql) {
  // Several statements in one message are one transaction.
  const bool idle = PQtransactionStatus(handle_.get()) == PQTRANS_IDLE;
  const Result result =
      checked(PQexec(handle_.get(), (idle ? local_settings_ + sql : sql).c_str()));
  Rows rows(static_cast<std::size_t>(PQntuples(result.get())));
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column)
      rows[static_cast<std::size_t>(row)].emplace_back(PQgetvalue(result.get(), row, column));
  }
  return rows;
}

void Connection::rollback() noexcept {
  if (!alive()) return;
  if (std::exchange(copying_, false)) PQputCopyEnd(handle_.get(), "the batch is given up");
  if (PQtransactionStatus(handle_.get()) != PQTRANS_IDLE)
    PQclear(PQexec(handle_.get(), "ROLLBACK"));
}

void Connection::begin_copy(const std::string& sql) {
  const Result started = checked(PQexec(handle_.get(), sql.c_str()));
  copying_ = true;
}

void Connection::copy(std::string_view lines) {
  for (constexpr std::size_t most = 1 << 20; !lines.empty();) {
    const std::string_view part = lines.substr(0, most);
    if (PQputCopyData(handle_.get(), part.data(), static_cast<int>(part.size())) != 1) {
      end_copy();
      throw failure(nullptr);
    }
    lines.remove_prefix(part.size());
  }
}

void Connection::end_copy() {
  copying_ = false;
  PQputCopyEnd(handle_.get(), nullptr);
  pg_result* outcome = PQgetResult(handle_.get());
  while (alive() && Result{PQgetResult(handle_.get()), PQclear}) {
  }
  const Result ended = checked(outcome);
}

}  // namespace omnigraph::postgres
