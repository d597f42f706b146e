#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace omnigraph {

inline constexpr std::size_t ulid_length = 26;

/// Unpredictable bytes from the kernel; 256 at most.
[[nodiscard]] std::string random_bytes(std::size_t count);

/// ULIDs that share the time of construction and ascend from a random start.
class UlidSequence {
 public:
  UlidSequence();
  [[nodiscard]] std::string next();

 private:
  std::uint64_t high_;
  std::uint64_t low_;
};

[[nodiscard]] inline std::string new_ulid() {
  return UlidSequence{}.next();
}

/// When a ULID was made, to the millisecond.
[[nodiscard]] std::int64_t ulid_micros(std::string_view ulid);

}  // namespace omnigraph
