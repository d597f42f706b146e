#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "lib/schema/types.hpp"
#include "store/base/error.hpp"

namespace omnigraph {

struct Problem {
  std::string message;
  std::uint64_t line = 0;  ///< Of the input; 0 if there is none.
  std::string_view kind;   ///< As a merge conflict calls it.
  const Type* type = nullptr;
  std::string id;  ///< Empty if it concerns no single entity.
};

/// Gathers the reasons for refusing a write, and keeps those of the earliest lines.
/// Several threads may use it at once.
class Problems {
 public:
  /// Whether they are faults of an input or conflicts between two histories.
  enum class As : std::uint8_t { bad_input, conflicts };

  static constexpr std::size_t most_faults = 20;
  static constexpr std::size_t most_conflicts = 1000;

  explicit Problems(As as = As::bad_input)
      : as_{as}, most_{as == As::bad_input ? most_faults : most_conflicts} {}

  void add(Problem problem);
  [[nodiscard]] bool full() const;
  [[nodiscard]] bool are_conflicts() const { return as_ == As::conflicts; }
  void throw_if_any() const;

 private:
  [[nodiscard]] Error as_bad_input() const;
  [[nodiscard]] Error as_conflicts() const;

  mutable std::mutex mutex_;
  As as_;
  std::size_t most_;
  std::uint64_t total_ = 0;
  std::vector<Problem> kept_;
};

/// The conflict of two sides that each changed an entity; absent means deleted.
[[nodiscard]] Problem divergence(const Type& type, std::string_view id, bool was_there,
                                 bool on_both_sides);

}  // namespace omnigraph
