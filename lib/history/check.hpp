#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/state/graph.hpp"

namespace omnigraph {

struct CheckRequest {
  /// `A..B`, one commit, or another branch than main, which means `main..BRANCH`. By default, all
  /// that is the branch's own.
  std::optional<std::string> target;
  std::string branch{main_branch};
  std::vector<std::string> forbid;     ///< Each `OP[:TYPE]`.
  std::vector<std::string> immutable;  ///< Each `TYPE.PROPERTY`.
  std::optional<std::uint64_t> max_changes;
  std::optional<std::uint64_t> max_deletes;
  bool require_actor = false;
  std::vector<std::string> allowed_actors;
  bool allow_schema_change = false;
  bool net_only = false;
  std::vector<std::string> forbid_where;  ///< Each `[TYPE:] EXPRESSION`.
};

struct RuleViolation {
  std::string rule;
  std::string commit_id;  ///< For the net change, that of the range's head.
  std::optional<std::string> type;
  std::optional<std::string> id;
  std::string detail;
};

/// What was checked. It is known before the first violation is.
struct CheckSubject {
  std::string head_id;
  std::uint64_t commits = 0;
};

using ViolationVisitor = std::function<void(const CheckSubject&, const RuleViolation&)>;

/// Holds each commit, oldest first, and then a range's net change to the rules.
/// Throws before reporting anything if there is no rule, or a commit cannot be read.
CheckSubject check_commits(Graph& graph, const CheckRequest& request,
                           const ViolationVisitor& report);

}  // namespace omnigraph
