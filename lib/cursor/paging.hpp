#pragma once

#include <cstdint>

#include "lib/value/change.hpp"

namespace omnigraph {

inline constexpr std::uint64_t default_page_size = 1000;
inline constexpr std::uint64_t max_page_size = 8192;

/// How much one call returns. Without `one_page`, the size changes nothing in the result.
struct Paging {
  std::uint64_t limit = default_page_size;
  bool one_page = false;  ///< At most `limit` changes and 128 commits, and about 4 MiB.

  /// Throws unless `limit` is from 1 to `max_page_size`.
  void check() const;
};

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
