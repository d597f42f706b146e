#include "lib/replica/postgres/connection.hpp"

#include <fmt/format.h>
#include <libpq-fe.h>

#include <array>
#include <cstdlib>

#include "lib/replica/postgres/postgres.hpp"
#include "lib/text/strings.hpp"
#include "store/base/activity.hpp"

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
  if (state == "22P05") return {ErrorKind::bad_request, "use a database whose encoding is UTF8"};
  return {ErrorKind::internal, ""};
}

}  // namespace

Connection::Connection(const std::string& address)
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
  run("SET standard_conforming_strings = on; SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD';"
      "SET extra_float_digits = 3; SET array_nulls = on; SET jit = off");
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
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_COPY_IN)
    throw failure(result);
  return owned;
}

Connection::Rows Connection::run(const std::string& sql) {
  const Result result = checked(PQexec(handle_.get(), sql.c_str()));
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
