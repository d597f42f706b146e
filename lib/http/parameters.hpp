#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/feed/source.hpp"

namespace omnigraph {

/// A request's named values. A route takes those that it knows, and the rest are an error.
class Parameters {
 public:
  [[nodiscard]] static Parameters from_query(std::string_view query);
  /// A JSON object whose members are `branch`, a string, or lists of strings.
  [[nodiscard]] static Parameters from_body(const std::string& body);

  /// Throws if the value is given twice.
  [[nodiscard]] std::optional<std::string> take(const std::string& name);
  [[nodiscard]] std::optional<std::uint64_t> take_count(const std::string& name);
  [[nodiscard]] std::string take_branch();
  /// `kind`, `type` and `op`.
  [[nodiscard]] Filter take_filter();
  /// Throws if any is left.
  void finish() const;

 private:
  std::vector<std::string> take_all(const std::string& name);

  std::map<std::string, std::vector<std::string>> values_;
  std::string_view noun_ = "query parameter";
};

}  // namespace omnigraph
