#pragma once

#include <string>

#include "store/connection/sqlite.hpp"
#include "store/position.hpp"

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

/// Sets `branch.lane` to a lane that no branch has had.
void insert_branch(Database& db, Branch& branch);
void move_head(Database& db, Lane lane, Seq head);
void retire_branch(Database& db, Lane lane);

}  // namespace omnigraph::store
