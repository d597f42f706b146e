#include "lib/import/plan/skipped_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/settings.hpp"
#include "lib/import/row_reader.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

// Any line of the right width reads as text, so only a value of another type tells a row.
bool has_typed_value(const Type& type, const Fields& fields) {
  return std::ranges::any_of(type.properties, [&](const Property& one) {
    const Scalar scalar = one.type.scalar;
    return scalar != Scalar::string && scalar != Scalar::json && !fields[one.slot].empty();
  });
}

}  // namespace

void question_skipped_rows(Table& table, const Catalog& catalog, const Type& type, State& stored,
                           Remarks& remarks) {
  if (table.stored == nullptr || !table.settings.contains(Setting::header)) return;
  // Whoever changes --skip may mean to be rid of a row.
  const auto kept = value_of(settings_in(table.stored->notes), Setting::skip);
  if (table.is_alterable() && kept != value_of(table.settings, Setting::skip)) return;

  std::string scratch;
  for (const Part& part : table.parts) {
    const std::uint64_t bytes = std::min<std::uint64_t>(part.dump->skipped_bytes(), max_row_bytes);
    if (bytes == 0) continue;
    RowReader reader{table, part, catalog, type};
    Sightings rows;
    part.dump->each_line(part.source->text.read(0, bytes, scratch), 0, [&](const Row& row) {
      if (!row.is_sound()) return;
      const bool is_stored = reader.identify(row) && stored.contains(*table.stored, reader.id);
      if (is_stored) table.skipped_ids.push_back(reader.id);
      if (is_stored || (!reader.read(row) && has_typed_value(type, Fields{reader.image})))
        rows.add({1, row.offset});
    });
    if (rows.count == 0) continue;
    remarks.push_back(
        {"skipped", fmt::format("--skip leaves out what looks like {}; the first is {}",
                                counted(rows.count, "row"), part.source->place(rows.first))});
  }
}

}  // namespace omnigraph::importing
