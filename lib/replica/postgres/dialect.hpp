#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/replica/replica.hpp"

/// Our names and values as PostgreSQL has them.
namespace omnigraph::postgres {

[[nodiscard]] const replica::Dialect& dialect();

/// Writes the fields of COPY's text format.
class CopyText {
 public:
  /// Appends a value of canonical JSON, or null for an empty one.
  void append_value(std::string& out, std::string_view value, const ValueType& type);
  void append_text(std::string& out, std::string_view text);

  /// How many NULs it has written as U+FFFD. The caller decides whether that may stand.
  std::uint64_t nuls = 0;

 private:
  [[nodiscard]] std::string_view literal(std::string_view value, Scalar scalar);
  void append_array(std::string& out, std::string_view value, Scalar scalar);
  void append_jsonb(std::string& out, std::string_view value);

  std::string scratch_;
  std::string whole_;
};

/// What `to_json` prints for a column of `type`, as JSON that we can read.
[[nodiscard]] std::string readable_json(std::string json, const ValueType& type);

}  // namespace omnigraph::postgres
