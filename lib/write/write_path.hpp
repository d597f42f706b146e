#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "lib/state/state.hpp"
#include "lib/write/problems.hpp"
#include "omnigraph/schema.hpp"
#include "omnigraph/write.hpp"
#include "store/branches.hpp"

namespace omnigraph {

class Preview;

/// The one write path. A caller states which entities it wants, in the order of a commit's
/// changes. Write drops what is equal already, validates the result, and stores the commit, its
/// changes, their indexes and its journal event in one transaction.
class Write {
 public:
  /// Begins a commit in `tx`, which the caller commits. If the branch is missing and there is a
  /// `create_from`, it is made. `options` must outlive the Write.
  Write(Writing& tx, const WriteOptions& options, std::string tool,
        Problems::As problems_as = Problems::As::bad_input,
        const std::optional<std::string>& create_from = {});
  /// Begins a commit with the id, time, actor, message and branch of `original`, which is of a
  /// graph that is being rewritten. Such a Write never throws its `problems`: the caller reads
  /// them, and must not commit `tx` after one that counts.
  Write(Writing& tx, const store::CommitRow& original, std::string tool);
  Write(const Write&) = delete;
  Write& operator=(const Write&) = delete;
  ~Write();

  [[nodiscard]] const store::Branch& branch() const { return branch_; }
  [[nodiscard]] bool created_branch() const { return created_branch_; }
  [[nodiscard]] store::Seq seq() const { return commit_.seq; }
  [[nodiscard]] const store::CommitRow& parent() const { return parent_; }
  /// The commit's schema, which is its parent's unless another is set.
  [[nodiscard]] const Catalog& catalog() const { return *catalog_; }
  /// The graph at `parent` in that schema, whatever has been put since. Valid until the schema is
  /// set, or until `finish`.
  [[nodiscard]] State& base();
  [[nodiscard]] Problems& problems() { return problems_; }

  /// Wants `id` to be `image`, or gone. Returns whether it existed. `line` goes into messages.
  /// `type` must be of `catalog`, and entity keys must ascend: a wrong call throws, since it
  /// would write a log that no reader could trust.
  bool put(const Type& type, std::string_view id, MaybeImage image, std::uint64_t line = 0);
  /// Wants no entities of `type` but those that the puts which follow name.
  void replace_all(const Type& type);
  /// The changes so far, by type. No more may be put to a type that they include.
  [[nodiscard]] const std::vector<store::Run>& runs();

  /// Shows `watcher` each change as it is recorded, with the line that was put.
  void watch(std::function<void(const Change&, std::uint64_t line)> watcher) {
    watcher_ = std::move(watcher);
  }

  void set_merged_parent(const store::CommitRow& merged);

  /// Gives the commit a new schema, before anything is put. `finish` holds every stored entity to
  /// its rules. Throws for a step that is not supported, for a value that would be rounded, if a
  /// live branch has a newer schema, and if imports would no longer know a forgotten entity.
  void set_schema(std::string source, const SchemaPlan& plan);
  /// The same for a replay, whose steps need not be ones that a user may ask for.
  void set_schema(std::string source, const std::vector<Lineage>& lineages);
  /// The same for a schema that descends from the parent's, which commit `catalog` set.
  void take_schema(store::Seq catalog);

  /// The first half of `finish`, for a caller that wants to see what breaks the constraints: it
  /// adds that to `problems`. Nothing may be put afterwards.
  void check();
  /// Validates, and adds the commit to the transaction. A dry run rolls the transaction back,
  /// sends its preview and returns nothing; no other State may be alive then.
  std::optional<Commit> finish();
  /// Ends without a commit, and rolls the whole transaction back. A dry run still gets its empty
  /// block.
  void abandon();

 private:
  struct Draft;

  void record(const Type& type, std::string_view id, MaybeImage before, MaybeImage after,
              std::uint64_t line);
  void begin_at_head();
  void begin_draft();
  Preview& preview();
  void require_order(const Type& type, std::string_view id);
  void remove_skipped(std::optional<std::string_view> up_to);

  Writing& tx_;
  const WriteOptions& options_;
  std::string tool_;

  const store::CommitRow* original_ = nullptr;  ///< Set in a replay.
  bool created_branch_ = false;
  store::Branch branch_;
  store::CommitRow parent_;
  store::CommitRow commit_;
  std::shared_ptr<const Catalog> parent_catalog_;
  std::shared_ptr<const Catalog> catalog_;
  std::string last_key_;
  std::string key_;
  std::string digest_;  ///< Of the changes, once they are checked.
  Problems problems_;
  std::function<void(const Change&, std::uint64_t)> watcher_;
  std::unique_ptr<Draft> draft_;
  std::unique_ptr<Preview> preview_;
};

}  // namespace omnigraph
