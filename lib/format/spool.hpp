#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "omnigraph/file.hpp"

namespace omnigraph {

/// Records that wait for the counts that come before them: in memory, and past a megabyte in a
/// nameless file.
class Spool {
 public:
  void add(std::string_view record);
  /// The place of the next record.
  [[nodiscard]] std::uint64_t end() const { return spilled_ + tail_.size(); }
  /// Visits up to `count` records from `place` on.
  void read(std::uint64_t place, std::uint64_t count,
            const std::function<void(std::string_view)>& visit) const;

 private:
  std::optional<File> file_;
  std::uint64_t spilled_ = 0;
  std::string tail_;
};

}  // namespace omnigraph
