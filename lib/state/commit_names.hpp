#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/state/transaction.hpp"
#include "omnigraph/error.hpp"

/// From what users type to branches and commits. Resolving runs inside a transaction.
namespace omnigraph {

/// `BASE[@TIME]`, then any number of `~N`, `^` and `^2`.
struct CommitName {
  struct Step {
    std::uint64_t first_parents = 0;
    bool merged_parent = false;
  };

  std::string base;
  std::optional<std::int64_t> time;
  std::vector<Step> steps;

  [[nodiscard]] static CommitName parse(std::string_view text);
};

/// `A..B` or `A...B`, where a side that is left out is HEAD.
struct RangeName {
  std::string from;
  std::string to;
  bool from_base = false;  ///< It has three dots.

  [[nodiscard]] static RangeName parse(std::string_view text);
  /// The sides of a diff. With no `to`, `from` is a range, or else the older side of one to HEAD.
  [[nodiscard]] static RangeName of(const std::string& from, const std::optional<std::string>& to);
};

[[nodiscard]] Error commit_not_found(std::string_view name, std::string hint = {});

[[nodiscard]] std::vector<std::string> branch_names(Reading& tx);

/// The live branch called `name`. Throws, with the nearest name, if there is none.
[[nodiscard]] store::Branch branch_named(Reading& tx, std::string_view name);

/// The commit called `name`, where HEAD is the head of `branch`.
[[nodiscard]] store::CommitRow resolve_commit(Reading& tx, std::string_view name,
                                              std::string_view branch);

struct Range {
  store::CommitRow from;
  store::CommitRow to;
  bool from_base = false;  ///< It was written with three dots.
};

[[nodiscard]] bool is_range(std::string_view text);
[[nodiscard]] Range resolve_range(Reading& tx, std::string_view text, std::string_view branch);

}  // namespace omnigraph
