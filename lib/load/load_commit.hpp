#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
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
  std::vector<Slot> kept_slots;  ///< The input lacks these, and stored values stay.
  RowHashes* hashes = nullptr;   ///< With `replace`: learns the rows, for the next input.
};

/// A guard that looks at each change of one attempt at a commit.
class ChangeReview {
 public:
  ChangeReview() = default;
  ChangeReview(const ChangeReview&) = delete;
  ChangeReview& operator=(const ChangeReview&) = delete;
  virtual ~ChangeReview() = default;

  /// `number` is that of the change's row, or 0.
  virtual void see(const Change& change, std::uint64_t number) = 0;
  /// After the last change: the refusal, if there is one.
  [[nodiscard]] virtual std::optional<Error> verdict() = 0;
  /// Then: how many deletes of a type are no sign of an input that is cut off.
  [[nodiscard]] virtual std::uint64_t explained_deletes(TypeNumber type) const = 0;
};

struct LoadPlan {
  const LoadOptions& options;
  std::string tool;
  /// The commit changes the schema to this first. The input is in its terms.
  std::optional<std::string> schema_source;
  std::map<TypeNumber, TypeLoad> types;  ///< At least those that have rows.
  bool only_new = false;                 ///< A stored id is an error.
  bool keep_half = false;  ///< Refuses to delete over half of a type of ten entities or more.
  std::function<std::unique_ptr<ChangeReview>()> make_review;  ///< May be empty.

  std::uint64_t all_rows = 0;  ///< The bad ones included.
  Problems& bad_rows;          ///< Has those that reading found, and takes more.
  /// Set if a bad row might stand for any entity, and so none may be deleted.
  std::optional<std::uint64_t> nameless_row;
  RowOrigins& origins;
  RejectsFile* rejects = nullptr;
  /// A failed write lists its faults as any other does, and does not count them as bad rows.
  bool lists_faults = false;

  /// Otherwise any bad row fails the write.
  [[nodiscard]] bool sets_bad_rows_aside() const { return options.rejects || options.max_rejects; }
};

/// Rows that have the id of an earlier one.
struct DuplicateRows {
  RowCount equal;
  RowCount differing;
};

struct LoadOutcome {
  std::optional<Commit> commit;  ///< Absent for a dry run.
  bool branch_created = false;
  std::shared_ptr<const Catalog> catalog;
  std::map<TypeNumber, Counts> counts;
  DuplicateRows duplicates;
  BadRowSummary rejected;
  std::map<std::string, std::string> warnings;  ///< Of rounded values and bad rows, by topic.
};

/// The branch whose head the commit would begin from now, and that head.
[[nodiscard]] store::Branch target_branch(Reading& tx, const LoadOptions& options);
[[nodiscard]] store::CommitRow target_head(Reading& tx, const LoadOptions& options);

/// An input is read before the write turn. This throws unless the schema that it was read by is
/// still the target's.
void require_same_schema(Reading& tx, const LoadOptions& options, const Catalog& read_by);

/// Adds the commit to `tx`, or throws and leaves `tx` as it was. It uses up `input`.
LoadOutcome commit_entities(Writing& tx, LoadInput& input, const LoadPlan& plan);

}  // namespace omnigraph
