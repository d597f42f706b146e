#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "omnigraph/error.hpp"

struct pg_conn;
struct pg_result;

namespace omnigraph::postgres {

/// What the server refused. It is busy if trying again may help, and a conflict if something
/// depends on what was to be changed.
struct ServerError : Error {
  ServerError(const Error& error, std::string sql_state)
      : Error{error}, state{std::move(sql_state)} {}
  std::string state;  ///< The five characters of the SQLSTATE; empty if the connection is lost.
};

/// One connection, in UTF-8 and UTC. Its other settings are made anew in each transaction, since a
/// pooler may give each to another session. Every failure throws.
class Connection {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  /// A statement waits `patience` for a lock, and has no other limit of time.
  Connection(const std::string& address, std::chrono::milliseconds patience);

  /// False behind a pooler, where nothing may be left in the session.
  [[nodiscard]] bool owns_session() const { return owns_session_; }
  /// The statements that make those settings.
  [[nodiscard]] const std::string& local_settings() const { return local_settings_; }
  /// `mode` is what follows BEGIN.
  void begin(std::string_view mode);

  /// False once the connection is known to be lost.
  [[nodiscard]] bool alive() const;
  /// Runs any number of statements, and returns the rows of the last. Null is empty.
  Rows run(const std::string& sql);
  void rollback() noexcept;

  /// Runs a COPY … FROM STDIN. No statement may run until it has ended.
  void begin_copy(const std::string& sql);
  void copy(std::string_view lines);
  void end_copy();

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  [[nodiscard]] Result checked(pg_result* result) const;
  [[nodiscard]] ServerError failure(const pg_result* result) const;

  std::string label_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  std::string local_settings_;
  bool owns_session_ = false;
  bool copying_ = false;
};

}  // namespace omnigraph::postgres
