#pragma once

#include <string>
#include <vector>

#include "lib/import/plan/table.hpp"
#include "lib/schema/catalog.hpp"
#include "lib/value/fields.hpp"
#include "lib/value/value.hpp"

namespace omnigraph::importing {

/// Appends `cell` as a value of `property`, or nothing if it means null there. Throws BadInput.
/// `separator` is that of the cell's file, or 0.
Precision append_cell(std::string& out, const Cell& cell, std::string_view owner,
                      const Property& property, char separator, Spelling spelling);

/// What is wrong with one row.
struct BadRow {
  std::string_view reason;  ///< A string literal.
  std::string detail;
};

/// Turns the rows of one part into entities of `type`. For one thread.
class RowReader {
 public:
  RowReader(const Table& table, const Part& part, const Catalog& catalog, const Type& type);

  /// Reads a sound row. Absent if all is well, and then `id`, `image` and `rounded` are set.
  [[nodiscard]] std::optional<BadRow> read(const Row& row);
  /// Sets only `id`, as if the cells stood `shift` places further left. False if there is none.
  [[nodiscard]] bool identify(const Row& row, std::ptrdiff_t shift = 0);
  /// The ids that a bad row may have meant: a cell too many or too few may have moved its key, and
  /// a separator without quotes may have split it.
  [[nodiscard]] std::vector<std::string> possible_ids(const Row& row);

  std::string id;  ///< Empty if neither a key nor a column gives one.
  std::string image;
  std::vector<const Property*> rounded;

 private:
  struct Binding {
    Column::Role role = Column::Role::unused;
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

  void begin();
  void take(const Cell& cell, const Binding& binding);
  void append_end(const Cell& cell, const Binding& binding);
  [[nodiscard]] std::optional<BadRow> finish_id();

  const Type& type_;
  char separator_;
  std::vector<Binding> bindings_;  ///< By the part's own columns.
  std::vector<const Property*> required_;
  std::string values_;
  std::vector<Extent> extents_;
  Fields fields_;
};

}  // namespace omnigraph::importing
