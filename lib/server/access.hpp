#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/server/policy.hpp"
#include "lib/state/transaction.hpp"
#include "omnigraph/commit.hpp"

namespace omnigraph {

/// What one request may see: the union of its actor's grants, narrowed by the principal that it
/// asks for.
class Access {
 public:
  Access(std::string actor, std::vector<Grant> grants, std::optional<std::string> asked);

  [[nodiscard]] bool sees_branch(const std::string& branch) const;
  /// The principal of a feed on `branch`. Throws a 403 if the branch is not granted.
  [[nodiscard]] std::optional<std::string> principal_on(const std::string& branch) const;
  /// A grant for a branch covers the commits on its first-parent chain.
  [[nodiscard]] bool sees(Graph& graph, const Commit& commit) const;
  /// The same for the commit with this id, as if it were the work of `author`.
  [[nodiscard]] bool sees(Reading& tx, const std::string& id,
                          const std::optional<std::string>& author) const;
  [[nodiscard]] bool sees(const JournalEvent& event) const;
  /// The part of this access that no principal narrows, for answers that mix everyone's commits.
  /// Throws a 403 if there is none.
  [[nodiscard]] Access to_whole_graphs() const;
  /// Whether some commits may be hidden.
  [[nodiscard]] bool restricted() const;

 private:
  [[nodiscard]] bool admits(const Grant& grant, const std::optional<std::string>& author) const;

  std::string actor_;
  std::vector<Grant> grants_;
  std::optional<std::string> asked_;
};

}  // namespace omnigraph
