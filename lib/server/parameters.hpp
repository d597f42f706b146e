#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "omnigraph/feed.hpp"

namespace omnigraph {

/// The names and values in a URL's query, decoded.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> pairs_of_query(
    std::string_view query);

/// A request's named values. A route takes those that it knows, and the rest are an error.
class Parameters {
 public:
  void add_query(std::string_view query);
  /// A JSON object. `branch`, `at` and `where` are strings, `since` is a number, and any other
  /// member is a list of strings. Null is like no member.
  void add_body(const std::string& body);
  void drop_if_empty(const std::string& name);

  /// Throws if the value is given twice.
  [[nodiscard]] std::optional<std::string> take(const std::string& name);
  [[nodiscard]] std::string take_required(const std::string& name);
  [[nodiscard]] std::optional<std::uint64_t> take_count(const std::string& name);
  [[nodiscard]] std::set<std::string> take_set(const std::string& name);
  [[nodiscard]] std::string take_branch(const std::string& name = "branch");
  /// The filters that a cursor is bound to, less the principal.
  [[nodiscard]] Filter take_scope_filter();
  /// Those, and `schema_changes`.
  [[nodiscard]] Filter take_filter();
  /// One page of `limit` changes.
  [[nodiscard]] Paging take_paging();
  /// Throws if any is left.
  void finish() const;

 private:
  std::vector<std::string> take_all(const std::string& name);

  std::map<std::string, std::vector<std::string>> values_;
  std::string_view noun_ = "query parameter";
};

}  // namespace omnigraph
