#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace omnigraph::importing {

/// What a workbook's format says of the numbers that it shows. Only dates, times and leading zeros
/// are part of a value; rounding, currency and per cent signs are not.
class NumberFormat {
 public:
  NumberFormat() = default;
  /// From a format code such as `yyyy-mm-dd` or `00000`.
  explicit NumberFormat(std::string_view code);
  /// One of those that a workbook names by number alone.
  [[nodiscard]] static NumberFormat built_in(std::uint64_t id);

  /// Appends the JSON value of a cell that holds `number`; false if that is none.
  [[nodiscard]] bool append(std::string& out, std::string_view number, bool counts_from_1904) const;

 private:
  [[nodiscard]] bool append_moment(std::string& out, double days, bool counts_from_1904) const;
  void append_padded(std::string& out, std::string_view digits) const;

  bool has_date_ = false;
  bool has_time_ = false;
  std::string zeros_;  ///< As `00000-0000`, if the code is of that kind.
};

}  // namespace omnigraph::importing
