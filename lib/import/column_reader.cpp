#include "lib/import/column_reader.hpp"

#include <algorithm>

#include "lib/import/kept_flags.hpp"
#include "lib/import/plan/spellings.hpp"
#include "lib/import/row_reader.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {

ColumnReader::ColumnReader(std::string owner, Property property, Settings settings)
    : owner_{std::move(owner)}, property_{std::move(property)}, settings_{std::move(settings)} {
  settle();
}

bool ColumnReader::is_null(std::string_view text) const {
  return std::ranges::any_of(values_of(settings_, Setting::null), [&](const std::string& word) {
    return text == word || trimmed(text) == word;
  });
}

void ColumnReader::settle() {
  spelling_ = spelling_for({&property_.type, ',', shapes_}, settings_, settings_);
}

void ColumnReader::survey(std::string_view text) {
  std::string scratch;
  const Shapes shapes = is_null(text) ? 0 : meaning_of({.text = text}, {}, scratch).shapes;
  if ((shapes & ~shapes_) == 0) return;
  shapes_ |= shapes;
  settle();
}

Precision ColumnReader::append(std::string& out, std::string_view text) const {
  if (is_null(text)) return Precision::exact;
  return append_cell(out, {.text = text}, owner_, property_, spelling_);
}

}  // namespace omnigraph::importing
