#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/load/load_input.hpp"
#include "lib/load/load_rejects.hpp"
#include "omnigraph/write.hpp"

/// The second half of `load` and `import`: sorted entities into one commit.
namespace omnigraph {

/// What becomes of several rows with one id.
enum class DuplicatePolicy : std::uint8_t { refuse, refuse_unless_equal, first, last };

/// How the rows of one type meet its stored entities.
struct TypeLoad {
  bool replace = false;  ///< An entity that no row names is deleted.
  DuplicatePolicy duplicates = DuplicatePolicy::refuse;
  /// The input lacks these, and stored values stay. Needs the plan's `bad_rows`.
  std::vector<Slot> kept_slots;
  RowHashes* hashes = nullptr;  ///< With `replace`: learns the rows, for the next input.
};

/// A guard that looks at each change of a commit.
class ChangeReview {
 public:
  ChangeReview() = default;
  ChangeReview(const ChangeReview&) = delete;
  ChangeReview& operator=(const ChangeReview&) = delete;
  virtual ~ChangeReview() = default;

  /// A commit may be attempted more than once.
  virtual void begin() = 0;
  /// `number` is that of the change's row, or 0.
  virtual void see(const Change& change, std::uint64_t number) = 0;
  /// After the last change: the refusal, if there is one.
  [[nodiscard]] virtual std::optional<Error> verdict() = 0;
  /// Then: how many deletes of a type are no sign of an input that is cut off.
  [[nodiscard]] virtual std::uint64_t explained_deletes(TypeNumber type) const = 0;
};

struct LoadPlan {
  std::string tool;
  std::optional<std::string> from;  ///< Creates a missing branch from this one.
  /// The commit changes the schema to this first. The input is in its terms.
  std::optional<std::string> schema_source;
  std::map<TypeNumber, TypeLoad> types;  ///< At least those that have rows.
  bool only_new = false;                 ///< A stored id is an error.

  std::optional<DeleteLimit> max_deletes;
  std::optional<DeleteLimit> max_changes;
  bool keep_half = false;  ///< Refuses to delete over half of a type of ten entities or more.
  /// Set if a bad row might stand for any entity, and so none may be deleted.
  std::optional<std::uint64_t> nameless_row;

  ChangeReview* review = nullptr;

  /// Takes the rows that turn out bad here. With none, they fail the write as its Problems.
  BadRows* bad_rows = nullptr;
  std::uint64_t all_rows = 0;  ///< The bad ones included.
};

struct LoadOutcome {
  std::optional<Commit> commit;  ///< Absent for a dry run.
  bool branch_created = false;
  std::shared_ptr<const Catalog> catalog;
  std::map<TypeNumber, Counts> counts;
  Sightings equal_duplicates;  ///< Rows that repeat another.
  Sightings lost_duplicates;   ///< Rows that differ from the one that was picked.
};

/// An input is read before the write turn. This throws unless the schema that it was read by is
/// still the target's.
void require_same_schema(Graph& graph, std::string_view branch,
                         const std::optional<std::string>& from, const Catalog& read_by);

/// Adds the commit to `tx`, or throws and leaves `tx` as it was. It uses up `input`.
LoadOutcome commit_entities(Writing& tx, const WriteOptions& options, LoadInput& input,
                            const LoadPlan& plan);

}  // namespace omnigraph
