#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "omnigraph/error.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {

struct Problem {
  std::string message;
  std::uint64_t line = 0;      ///< Of the input; 0 if there is none.
  std::string_view kind;       ///< As a merge conflict calls it. A string literal.
  const Type* type = nullptr;  ///< It need only last until `Problems::add` returns.
  std::string id;              ///< Empty if it concerns no single entity.
  std::optional<std::vector<MergeConflict::Value>> values;
  std::vector<std::string> notes;  ///< The same for a person, a line for each property.
};

/// Gathers the reasons for refusing a write, and keeps those of the earliest lines. Equal faults
/// of an input are kept once, with their count. Several threads may use it at once.
class Problems {
 public:
  /// Whether they are faults of an input or conflicts between two histories.
  enum class As : std::uint8_t { bad_input, conflicts };

  static constexpr std::size_t most_faults = 20;
  static constexpr std::size_t most_conflicts = 1000;
  /// Counting equal faults beyond this would only delay the refusal.
  static constexpr std::size_t most_counted = 10'000;

  explicit Problems(As as = As::bad_input)
      : as_{as}, most_{as == As::bad_input ? most_faults : most_conflicts} {}

  void add(Problem problem);
  /// Whether looking for more would tell the user nothing.
  [[nodiscard]] bool full() const;
  [[nodiscard]] bool are_conflicts() const { return as_ == As::conflicts; }
  void throw_if_any() const;

  /// The next step that the error about conflicts names.
  void set_conflicts_hint(std::string hint) { conflicts_hint_ = std::move(hint); }
  /// Shows `watcher` every problem, also those that are not kept, one at a time.
  void watch(std::function<void(const Problem&)> watcher) { watcher_ = std::move(watcher); }

 private:
  struct Kept {
    Problem problem;  ///< Without its `type`.
    Kind type_kind = Kind::node;
    std::string type_name;
    std::uint64_t count = 1;
  };

  [[nodiscard]] Error as_bad_input() const;
  [[nodiscard]] Error as_conflicts() const;

  mutable std::mutex mutex_;
  As as_;
  std::size_t most_;
  std::uint64_t total_ = 0;
  std::vector<Kept> kept_;
  std::string conflicts_hint_ =
      "nothing was written; 'omnigraph history TYPE ID --branch B' shows how an entity has changed";
  std::function<void(const Problem&)> watcher_;
};

/// The conflict of two sides that each changed an entity; absent means deleted.
[[nodiscard]] Problem divergence(const Type& type, std::string_view id, bool was_there,
                                 bool on_both_sides);

}  // namespace omnigraph
