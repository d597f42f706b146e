#pragma once

#include <string>
#include <vector>

#include "lib/import/import.hpp"
#include "lib/state/transaction.hpp"

/// Which type each file goes to.
namespace omnigraph::importing {

struct Target {
  std::string name;
  Kind kind = Kind::node;
  const Type* stored = nullptr;  ///< Null for a type that the import makes.
};

/// One for each file of `request`. `tx` is null where there is no store yet.
[[nodiscard]] std::vector<Target> targets_of(const ImportRequest& request, const Catalog& catalog,
                                             Reading* tx);

/// Lets later imports of a file with such a name find `type`.
void remember_target(Writing& tx, const std::string& path, const Type& type);

}  // namespace omnigraph::importing
