#pragma once

#include <vector>

#include "lib/ui/page.hpp"
#include "omnigraph/change.hpp"

namespace omnigraph::ui {

/// Entities of one type as a table, in which every cell leads to an entity's page.
class EntityRows {
 public:
  /// All three must outlive it.
  EntityRows(const Page& page, const Catalog& catalog, const Type& type);

  void add(std::string_view id, Image image);
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t bytes() const { return rows_.size(); }
  [[nodiscard]] Html table() const;

 private:
  const Page& page_;
  const Catalog& catalog_;
  const Type& type_;
  std::string at_;
  const Property* key_;  ///< Set if the id is the value of one property, which then has no column.
  std::vector<const Property*> columns_;
  Html rows_;
  std::size_t count_ = 0;
};

/// A link to the node at one end of an edge, whose id is `json`.
[[nodiscard]] Html end_link(const Page& page, const Catalog& catalog, const Type& edge, Slot end,
                            std::string_view json);

}  // namespace omnigraph::ui
