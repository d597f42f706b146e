#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "omnigraph/commit.hpp"
#include "omnigraph/schema.hpp"

/// Values, changes, filters, and the sink that receives them.
namespace omnigraph {

/// An entity's values in slot order, each as canonical JSON, between separator bytes.
/// Null is empty and nulls at the end are left out, so equal entities have equal images.
using Image = std::string_view;

/// Canonical JSON has no raw control characters, so this one is free.
inline constexpr char field_separator = '\x1F';

/// An entity that exists, or its absence.
using MaybeImage = std::optional<Image>;

/// What turns one state of an entity into a different one.
[[nodiscard]] inline Op op_between(MaybeImage before, MaybeImage after) {
  if (!before) return Op::insert;
  return after ? Op::update : Op::remove;
}

/// The values of an image, by slot. They view the image's bytes.
class Fields {
 public:
  Fields() = default;
  explicit Fields(Image image) { split(image); }

  void split(Image image);

  /// Canonical JSON, or empty for null.
  [[nodiscard]] std::string_view operator[](Slot slot) const {
    return slot < values_.size() ? values_[slot] : std::string_view{};
  }
  /// Canonical JSON, with null spelled out.
  [[nodiscard]] std::string_view json(Slot slot) const {
    const std::string_view value = (*this)[slot];
    return value.empty() ? "null" : value;
  }
  void set(Slot slot, std::string_view value);
  void clear() { values_.clear(); }

  /// Appends the image of these values.
  void pack(std::string& out) const;
  [[nodiscard]] std::string packed() const;

 private:
  std::vector<std::string_view> values_;
};

/// `image` without the values of dropped properties: itself, or a view into `scratch`.
[[nodiscard]] Image live_image(const Type& type, Image image, std::string& scratch);

/// Throws BadInput if a property that is not nullable has no value.
void check_required(const Type& type, const Fields& fields);

// The one stream of changes. Commits, feeds, diffs, previews and snapshots all yield it, and
// filters, formats, checks and consumers all take it.

/// One entity's difference between two states. It views the reader's buffers, and lasts for the
/// call that receives it. `Fields{change.after}.json(property.slot)` is a property's value.
struct Change {
  const Type* type = nullptr;
  Op op = Op::insert;
  std::string_view id;
  Image before;  ///< Empty for an insert.
  Image after;   ///< Empty for a delete.
};

struct Rename {
  std::string type_id;
  std::string from;
  std::string to;
};

/// What a run of changes is the difference of.
struct Block {
  std::optional<Commit> cause;         ///< Absent for a range or a preview.
  std::optional<std::string> from_id;  ///< The ends of a range. A preview has only this one.
  std::optional<std::string> to_id;
  bool snapshot = false;  ///< The changes are inserts of all that exists at `cause`.
  std::vector<Rename> renamed_types;
  std::optional<Commit> origin;  ///< In a history: the merged commit that made the change.
  std::shared_ptr<const Catalog> catalog;  ///< Null where a remote source passes values on as sent.
  /// Applied before the changes, whose images both have the new schema. On a first page only.
  std::vector<SchemaStep> schema_changes;
  std::string catalog_id;  ///< The commit that set `catalog`; empty if that is not known.
};

/// Receives blocks in order. Throwing from any method ends the read.
class ChangeSink {
 public:
  ChangeSink() = default;
  ChangeSink(const ChangeSink&) = delete;
  ChangeSink& operator=(const ChangeSink&) = delete;
  virtual ~ChangeSink() = default;

  virtual void begin_block(const Block& /*block*/) {}
  virtual void change(const Change& change) = 0;
  virtual void end_block() {}
};

/// Which changes of schema a reader follows. Any other boundary stops it.
enum class SchemaChanges : std::uint8_t {
  none,      ///< Its blocks have no steps.
  evolving,  ///< Those of the properties of `@evolving` types.
  all,
};

/// Which changes are wanted. An empty set selects everything.
struct Filter {
  std::set<Kind> kinds;
  std::set<std::string> types;  ///< Each selects every type that has or once had the name.
  std::set<Op> ops;
  std::optional<std::string> principal;  ///< Leaves out other actors' commits.
  std::set<std::string> ids;
  std::optional<std::string> where;  ///< An expression that either image must match.
  std::set<std::string> properties;  ///< An update must change one of these `[TYPE.]PROPERTY`.
  std::set<std::string> ignored;     ///< An update must change something else than these.
  SchemaChanges schema_changes =
      SchemaChanges::none;  ///< The one member that no cursor is bound to.

  /// Each takes a word as the CLI spells it, and throws for any other.
  void add_kind(std::string_view word);
  void add_op(std::string_view word);

  /// Whether it looks at single entities, and not only at types, operations and actors.
  [[nodiscard]] bool narrows() const {
    return !ids.empty() || where || !properties.empty() || !ignored.empty();
  }

  /// Whether the principal sees what `actor` did.
  [[nodiscard]] bool admits(const std::optional<std::string>& actor) const {
    return !principal || !actor || actor == principal;
  }
  [[nodiscard]] bool admits(Kind kind) const { return kinds.empty() || kinds.contains(kind); }
  [[nodiscard]] bool admits(Op op) const { return ops.empty() || ops.contains(op); }
};

/// Keeps the blocks that it receives: the way to hold a page in memory.
class Recorder : public ChangeSink {
 public:
  struct RecordedChange {
    std::shared_ptr<const Type> type;
    Op op;
    std::string id;
    std::string before;
    std::string after;

    [[nodiscard]] Change view() const { return {type.get(), op, id, before, after}; }
  };
  struct RecordedBlock : Block {
    std::vector<RecordedChange> changes;
  };

  std::vector<RecordedBlock> blocks;

  void begin_block(const Block& block) override;
  void change(const Change& change) override;

 private:
  const Type* last_type_ = nullptr;
};

inline constexpr std::uint64_t default_page_size = 1000;
inline constexpr std::uint64_t max_page_size = 8192;

/// How much one call returns. Without `one_page`, the size changes nothing in the result.
struct Paging {
  std::uint64_t limit = default_page_size;
  bool one_page = false;  ///< At most `limit` changes and 128 commits, and about 4 MiB.

  /// Throws unless `limit` is from 1 to `max_page_size`.
  void check() const;
};

}  // namespace omnigraph
