#pragma once

#include <string>

#include "tests/model/world.hpp"

/// Each step makes one random request of the store and of the model, and checks that they agree on
/// whether it is allowed. It returns whether anything changed.
namespace model {

bool load(World& world, const std::string& branch);
bool mutate(World& world, const std::string& branch);
/// Updates one property of an entity that `branch` has.
bool edit_entity(World& world, const std::string& branch, const Key& key);

bool change_schema(World& world, const std::string& branch);

bool merge(World& world, const std::string& branch);
/// Edits one entity on two branches, and then merges them.
bool merge_rivals(World& world, const std::string& branch);
/// Two branches that each merge the other's head have two merge bases from then on.
bool criss_cross(World& world, const std::string& branch);
bool revert(World& world, const std::string& branch);

bool create_branch(World& world, const std::string& base);
bool delete_branch(World& world, const std::string& branch);
/// Any but main. If there is none, it makes one instead.
bool delete_any_branch(World& world, const std::string& branch);
bool toggle_tag(World& world, const std::string& branch);
bool cleanup(World& world, const std::string& branch);

/// Runs or forgets a known consumer, and checks what the store says of them all.
void tend_consumers(World& world);
/// What any of them has yet to read.
[[nodiscard]] std::set<Index> unread_commits(const World& world);

}  // namespace model
