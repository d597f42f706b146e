#include "cli/roles.hpp"

#include <algorithm>
#include <array>

namespace omnigraph::cli {

Role role_of(std::string_view path) {
  static constexpr std::array readers{
      "backup", "changes baseline", "changes consume", "export", "journal verify", "serve", "ui"};
  static constexpr std::array reports{"branch diff",
                                      "branch list",
                                      "branch merge-base",
                                      "changes poll",
                                      "changes status",
                                      "commit changes",
                                      "commit check",
                                      "commit list",
                                      "commit show",
                                      "diff",
                                      "history",
                                      "journal list",
                                      "log",
                                      "schema plan",
                                      "schema show",
                                      "snapshot",
                                      "tag list",
                                      "show",
                                      "blame",
                                      "sql"};
  if (std::ranges::count(reports, path) > 0) return Role::report;
  return std::ranges::count(readers, path) > 0 ? Role::reader : Role::writer;
}

}  // namespace omnigraph::cli
