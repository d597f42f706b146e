#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/connection/sqlite.hpp"
#include "store/ids.hpp"

namespace omnigraph::store {

struct Branch {
  Lane lane = Lane::none;
  std::string name;
  std::string lifetime;
  Lane base = Lane::none;
  Seq fork = Seq::none;
  Seq head = Seq::none;
  bool live = true;
};

[[nodiscard]] std::optional<Branch> find_live_branch(Database& db, std::string_view name);
[[nodiscard]] std::optional<Branch> find_branch_by_lifetime(Database& db,
                                                            std::string_view lifetime);
[[nodiscard]] Branch branch_at(Database& db, Lane lane);
/// In name order.
[[nodiscard]] std::vector<Branch> live_branches(Database& db);
/// Deleted ones too, in the order of their lanes.
[[nodiscard]] std::vector<Branch> all_branches(Database& db);

/// Sets `branch.lane` to a lane that no branch has had.
void insert_branch(Database& db, Branch& branch);
void move_head(Database& db, Lane lane, Seq head);
void retire_branch(Database& db, Lane lane);

}  // namespace omnigraph::store
