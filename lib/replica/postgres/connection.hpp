#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/error.hpp"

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

/// One session, in UTF-8 and UTC. Every failure throws.
class Connection {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  explicit Connection(const std::string& address);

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
  bool copying_ = false;
};

}  // namespace omnigraph::postgres
