#pragma once

#include <deque>
#include <future>
#include <optional>
#include <string>

#include "store/connection/sqlite.hpp"
#include "store/position.hpp"

namespace omnigraph::store {

/// Unpacks the next chunks of one commit on a second thread, while its owner works on the last.
/// Only the owner's thread touches the database.
class ReadAhead {
 public:
  struct Unpacked {
    Position last{};
    std::string bytes;
    std::int64_t codec = 0;
  };

  /// Begins with the chunk that follows `after`.
  ReadAhead(Database& db, Position after);

  /// The first chunk that ends at `wanted` or later. Absent if that is not among those on their
  /// way, and then this object is of no more use.
  [[nodiscard]] std::optional<Unpacked> take(Position wanted);

 private:
  void request();

  Database& db_;
  // `ready_` and then `coming_` hold every chunk after `taken_`, up to `requested_`.
  Position taken_;
  Position requested_;
  std::deque<Unpacked> ready_;
  std::future<std::deque<Unpacked>> coming_;
};

}  // namespace omnigraph::store
