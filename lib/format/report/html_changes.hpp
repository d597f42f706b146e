#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "lib/format/html.hpp"
#include "lib/format/report/report.hpp"

/// A block's changes as HTML in the classes of report.css, with no inline style and no script.
namespace omnigraph {

/// Each makes a URL. Where one is unset or gives nothing, there is no link.
struct HtmlLinks {
  /// `property` is empty for the entity as a whole.
  std::function<std::string(const Type&, std::string_view id, std::string_view property)> entity;
  std::function<std::string(const Type&)> type;
  std::function<std::string(const Type&, std::string_view property)> property;
  /// Where the rest of a type's rows are.
  std::function<std::string(const Type&)> more;
};

struct HtmlOptions {
  std::uint64_t max_rows = 50;           ///< Of each type. With none there is only the summary.
  std::uint64_t skip_rows = 0;           ///< Of each type. The summary counts them too.
  std::optional<std::size_t> max_bytes;  ///< Each type gets fewer rows until all fit.
  HtmlLinks links;
  Graph* graph = nullptr;  ///< For the labels of edges' ends.
  bool full = false;       ///< No value is cut.
  bool unstyled = false;   ///< For a reader with no stylesheet: unchanged columns are left out.
};

/// Gathers one block's schema steps, its summary and a table for each group of rows, with no
/// heading.
class HtmlChanges final : public ReportWriter {
 public:
  explicit HtmlChanges(HtmlOptions options);

  // These tell of the last block that ended.
  Html markup;
  Counts total;
  bool has_schema_notes = false;
  bool changes_schema = false;  ///< One of those is more than an edit of a note such as `@label`.
  std::optional<std::uint64_t> next_skip;  ///< The `skip_rows` that goes on, if rows remain.

 private:
  void write(BlockReport& report) override;

  HtmlOptions options_;
};

/// A stored value.
[[nodiscard]] Html html_value(std::string_view json, const ValueType& type, bool full = false);
/// Two different stored values, with the changed words or items marked.
[[nodiscard]] Html html_difference(std::string_view before, std::string_view after,
                                   const ValueType& type, bool full = false);
/// `+3 ~1 -2` as badges.
[[nodiscard]] Html html_counts(const Counts& counts);

}  // namespace omnigraph
