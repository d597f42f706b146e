#pragma once

#include <string>

#include "lib/state/transaction.hpp"

namespace omnigraph {

/// A Bloom filter of one type's deleted entities whose last trace cleanup has taken, so that a
/// history never claims to be complete when it is not. Its size is fixed, and it holds no id. After
/// some thousands of entities it begins to take others for them.
class ReclaimedIds {
 public:
  ReclaimedIds(Reading& tx, TypeNumber type);

  [[nodiscard]] bool may_have(std::string_view id) const;
  [[nodiscard]] bool empty() const { return bits_.find_first_not_of('\0') == std::string::npos; }
  void add(std::string_view id);
  void add(const ReclaimedIds& others);
  /// For when the entities have other ids now, which nothing tells.
  void add_every_id() { bits_.assign(bits_.size(), '\xFF'); }
  void save(store::Database& db) const;

 private:
  std::string key_;
  std::string bits_;
};

}  // namespace omnigraph
