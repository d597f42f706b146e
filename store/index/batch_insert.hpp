#pragma once

#include <array>
#include <string>
#include <string_view>

#include "store/connection/sqlite.hpp"
#include "store/position.hpp"

namespace omnigraph::store {

/// Inserts the rows that a commit adds to an index, many with one statement.
class BatchInsert {
 public:
  struct Sql {
    std::string_view head;  ///< Up to and including VALUES.
    std::string_view row;   ///< `?1` is the lane, `?2` the commit, and each `?` from `add`.
  };

  BatchInsert(Database& db, Sql sql, Lane lane, Seq seq)
      : db_{db}, sql_{sql}, lane_{lane}, seq_{seq} {}

  void add(TypeNumber type, std::string_view id, std::int64_t number);
  void flush();

 private:
  struct Row {
    TypeNumber type{};
    std::string id;
    std::int64_t number = 0;
  };

  Database& db_;
  Sql sql_;
  Lane lane_;
  Seq seq_;
  std::array<Row, 128> rows_;
  std::size_t count_ = 0;
};

}  // namespace omnigraph::store
