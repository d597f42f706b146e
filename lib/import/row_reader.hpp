#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/import/plan/plan.hpp"
#include "lib/value/line_parser.hpp"
#include "omnigraph/change.hpp"

namespace omnigraph::importing {

/// Appends `cell` as a value of `property`, or nothing if it means null there. Throws BadInput.
Precision append_cell(std::string& out, const Cell& cell, std::string_view owner,
                      const Property& property, Spelling spelling);

/// A part of a key may be empty text while another part has a value. This fills those in, and
/// returns the slot of a part that is still missing.
[[nodiscard]] std::optional<Slot> complete_key(const Type& type, Fields& fields);

/// What is wrong with one row.
struct BadRow {
  std::string_view reason;  ///< A string literal.
  std::string detail;
};

inline constexpr std::string_view empty_key = "empty key";
inline constexpr std::string_view missing_end = "missing end";
inline constexpr std::string_view misfit = "value of the wrong type";

/// Turns the rows of one part into entities of `target`, and is the entity of the last one. For one
/// thread.
class RowReader : public EntityLine {
 public:
  /// `part` is the place of one among the parts of the plan's table.
  RowReader(const PlannedTable& plan, std::size_t part, const Catalog& catalog, const Type& target);

  /// Absent if all is well.
  [[nodiscard]] std::optional<BadRow> read(const Row& row);
  /// The same for `id` alone, which a bad row may show too.
  [[nodiscard]] std::optional<BadRow> identify(const Row& row) { return take_cells(row, true); }
  /// Those values of the last row that could be read; after `identify`, only those of its key.
  [[nodiscard]] const Fields& fields() const { return fields_; }

 private:
  struct Binding {
    PlannedColumn::Role role = PlannedColumn::Role::unused;
    Slot slot = 0;
    const Property* property = nullptr;
    const Type* end = nullptr;
    bool identifies = false;
    bool any_text_fits = false;  ///< For Json: what is no JSON is a string.
    Spelling spelling;
  };
  struct Extent {
    Slot slot;
    std::size_t begin;
    std::size_t size;
  };

  [[nodiscard]] std::optional<BadRow> take_cells(const Row& row, bool only_the_key);
  void take(const Cell& cell, const Binding& binding);
  void append_end(const Cell& cell, const Binding& binding);
  [[nodiscard]] std::optional<BadRow> finish_id();

  std::vector<Binding> bindings_;  ///< By the part's own columns.
  std::vector<const Property*> required_;
  std::string values_;
  std::vector<Extent> extents_;
  Fields fields_;
};

}  // namespace omnigraph::importing
