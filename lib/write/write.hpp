#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "lib/history/state.hpp"
#include "lib/write/options.hpp"
#include "lib/write/problems.hpp"
#include "store/branches.hpp"
#include "store/store.hpp"

namespace omnigraph {

/// The one write path. A caller states which entities it wants, in the order of a commit's
/// changes. Write drops what is equal already, validates the result, and stores the commit, its
/// changes, their indexes and its journal event in one transaction.
class Write {
 public:
  /// Takes the write turn. If the branch is missing and there is a `create_from`, it is made in
  /// the same transaction. `options` must outlive the Write.
  Write(Graph& graph, const WriteOptions& options, std::string tool,
        Problems::As problems_as = Problems::As::bad_input,
        const std::optional<std::string>& create_from = {});
  Write(const Write&) = delete;
  Write& operator=(const Write&) = delete;
  ~Write();

  [[nodiscard]] const store::Branch& branch() const { return branch_; }
  [[nodiscard]] bool created_branch() const { return created_branch_; }
  [[nodiscard]] const store::CommitRow& parent() const { return parent_; }
  /// The graph at `parent`, whatever has been put since. Valid until `finish`.
  [[nodiscard]] State& base();
  [[nodiscard]] Problems& problems() { return problems_; }

  /// Wants `id` to be `image`, or gone. Returns whether it existed. `line` goes into messages.
  bool put(const Type& type, std::string_view id, MaybeImage image, std::uint64_t line = 0);
  /// Wants no entities of `type` but those that the puts which follow name.
  void replace_all(const Type& type);
  /// The changes so far, by type. No more may be put to a type that they include.
  [[nodiscard]] const std::vector<store::Run>& runs();

  void set_merged_parent(const store::CommitRow& merged);
  void set_schema(std::string source, const std::vector<Lineage>& lineages,
                  std::optional<std::string> boundary);

  /// Validates and commits, with `also` run in the same transaction. A dry run returns nothing.
  /// No other State of the graph may be alive.
  std::optional<Commit> finish(const std::function<void()>& also = {});
  /// Ends without a commit. A dry run still gets its empty block.
  void abandon();

 private:
  struct Draft;

  void record(const Type& type, std::string_view id, MaybeImage before, MaybeImage after,
              std::uint64_t line);
  /// Returns the digest of the changes.
  std::string validate();
  void remove_skipped(std::optional<std::string_view> up_to);

  Graph& graph_;
  const WriteOptions& options_;
  std::string tool_;
  store::Writing transaction_;
  bool created_branch_ = false;
  store::Branch branch_;
  store::CommitRow parent_;
  store::CommitRow commit_;
  std::shared_ptr<const Catalog> catalog_;
  Problems problems_;
  std::unique_ptr<Draft> draft_;
  std::unique_ptr<class Preview> preview_;
};

/// Throws a precondition failure unless `expected`, if given, names the head of `branch`.
void require_head(Graph& graph, const store::Branch& branch,
                  const std::optional<std::string>& expected);

/// `text` if it may be stored as an actor or a message; absent if it is empty.
[[nodiscard]] std::optional<std::string> checked_label(const std::optional<std::string>& text,
                                                       std::string_view what);

}  // namespace omnigraph
