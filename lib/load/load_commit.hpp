#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/load/load.hpp"
#include "lib/load/load_input.hpp"
#include "lib/load/load_rejects.hpp"

/// The second half of `load` and `import`: sorted entities into one commit.
namespace omnigraph {

/// All the entities of one type, in id order and in memory, unless they are too many.
class HeldEntities {
 public:
  void clear() {
    bytes_.clear();
    whole_ = true;
  }
  void add(std::string_view id, Image image) {
    whole_ = whole_ && bytes_.size() < most_bytes;
    if (!whole_) return;
    append_sized(bytes_, id);
    append_sized(bytes_, image);
  }
  [[nodiscard]] bool whole() const { return whole_; }
  /// Each is two sized strings: its id and its image.
  [[nodiscard]] ByteReader read() const { return ByteReader{bytes_}; }

 private:
  static constexpr std::size_t most_bytes = std::size_t{30} << 20;

  std::string bytes_;
  bool whole_ = false;
};

/// What becomes of several rows with one id.
enum class Twins : std::uint8_t { refuse, refuse_unless_equal, first, last };

/// How the rows of one type meet its stored entities.
struct TypeLoad {
  bool replace = false;  ///< An entity that no row names is deleted.
  Twins twins = Twins::refuse;
  /// The input lacks these, and stored values stay. Needs the plan's `bad_rows`.
  std::vector<Slot> kept_slots;
  /// With `replace`: what is stored, so that only the rows which differ from it touch the store.
  const HeldEntities* before = nullptr;
  HeldEntities* after = nullptr;  ///< With `replace`: receives what is stored afterwards.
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

  /// Takes the rows that turn out bad here. With none, they fail the write as its Problems.
  BadRows* bad_rows = nullptr;
  std::uint64_t all_rows = 0;  ///< The bad ones included.
};

struct LoadOutcome {
  std::optional<Commit> commit;  ///< Absent for a dry run.
  bool branch_created = false;
  std::shared_ptr<const Catalog> catalog;
  std::map<TypeNumber, Counts> counts;
  Sightings equal_twins;  ///< Rows that repeat another.
  Sightings lost_twins;   ///< Rows that differ from the one that was picked.
};

/// An input is read before the write turn. This throws unless the schema that it was read by is
/// still the target's.
void require_same_schema(Graph& graph, std::string_view branch,
                         const std::optional<std::string>& from, const Catalog& read_by);

/// Adds the commit to `tx`, or throws and leaves `tx` as it was. It uses up `input`.
LoadOutcome commit_entities(Writing& tx, const WriteOptions& options, LoadInput& input,
                            const LoadPlan& plan);

}  // namespace omnigraph
