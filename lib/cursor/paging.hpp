#pragma once

#include <cstdint>

#include "omnigraph/change.hpp"

namespace omnigraph {

/// What is left of a page.
class PageBudget {
 public:
  explicit PageBudget(Paging paging = {}) : paging_{paging} {}

  [[nodiscard]] bool fits(const Change& change) const;
  void spend(const Change& change);

 private:
  Paging paging_;
  std::uint64_t changes_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace omnigraph
