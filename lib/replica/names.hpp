#pragma once

#include <set>
#include <string>
#include <vector>

#include "lib/replica/replica.hpp"

namespace omnigraph::replica {

/// The names in use among a replica's tables, or among the columns of one. Case does not count.
class Names {
 public:
  explicit Names(const Dialect& dialect) : dialect_{dialect} {}

  /// Keeps a name for a column or a table of our own.
  void reserve(std::string_view name);
  void release_reserved() { reserved_.clear(); }
  void take(std::string_view name);
  [[nodiscard]] bool taken(std::string_view name) const;

  /// Takes `stem` + `ending`, cut to fit, and with a number if that is taken.
  [[nodiscard]] std::string claim(std::string_view stem, std::string_view ending = {});
  /// The same for several. No number takes a name that another of them wants as it is.
  [[nodiscard]] std::vector<std::string> claim_all(std::vector<std::string> wanted);
  /// `stem`, cut between characters so that `ending` fits after it.
  [[nodiscard]] std::string fitted(std::string_view stem, std::string_view ending) const;

 private:
  const Dialect& dialect_;
  std::set<std::string> taken_;
  std::set<std::string> reserved_;
};

}  // namespace omnigraph::replica
