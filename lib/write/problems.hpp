#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/io/sorter.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {

struct Problem {
  std::string message;
  std::uint64_t line = 0;  ///< The number of its row in the input; 0 if there is none.
  /// What many may have in common: the `kind` of a merge conflict, or the reason for a bad row.
  std::string_view kind;
  const Type* type = nullptr;  ///< It need only last until `Problems::add` returns.
  std::string id;              ///< Empty if it concerns no single entity.
  std::optional<std::vector<MergeConflict::Value>> values;
  std::vector<std::string> notes;  ///< The same for a person, a line for each property.
};

/// Collects all that is wrong with a write, in bounded memory: the bad rows of its input, the
/// constraints that it breaks, and the conflicts of a merge.
class Problems {
 public:
  /// Whether they are faults of an input or conflicts between two histories.
  enum class As : std::uint8_t { bad_input, conflicts };

  /// A problem that was added. Its `type` is null, since that may be gone, and it has no `values`.
  struct Entry : Problem {
    Kind type_kind = Kind::node;
    std::string type_name;
  };

  explicit Problems(As as = As::bad_input) : as_{as} {}

  /// Several threads may call this, `full` and `throw_if_any` at once.
  void add(const Problem& problem);
  /// Whether looking for more would add nothing to the error.
  [[nodiscard]] bool full() const;

  [[nodiscard]] bool empty() const { return sorted_.size() == 0; }
  [[nodiscard]] bool are_conflicts() const { return as_ == As::conflicts; }
  /// Visits them by line, and those of one line as they came, until `visit` returns false.
  void each(const std::function<bool(const Entry&)>& visit);
  void clear() { sorted_ = Sorter{memory}; }

  /// Lists the first few, of which there must be one. Equal faults of an input are listed once.
  [[nodiscard]] Error error() { return are_conflicts() ? as_conflicts() : as_bad_input(); }
  void throw_if_any();
  /// The next step that the error about conflicts names.
  void set_conflicts_hint(std::string hint) { conflicts_hint_ = std::move(hint); }

 private:
  static constexpr std::size_t memory = std::size_t{16} << 20;

  [[nodiscard]] Error as_bad_input();
  [[nodiscard]] Error as_conflicts();

  As as_;
  mutable std::mutex mutex_;
  Sorter sorted_{memory};
  std::vector<MergeConflict> conflicts_;  ///< Those that the error lists, and their `notes`.
  std::vector<std::string> notes_;
  std::string conflicts_hint_ =
      "nothing was written; 'omnigraph history TYPE ID --branch B' shows how an entity has changed";
};

}  // namespace omnigraph
