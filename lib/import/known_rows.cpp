#include "lib/import/known_rows.hpp"

#include <algorithm>

#include "lib/import/review.hpp"
#include "lib/text/digest.hpp"

namespace omnigraph::importing {
namespace {

// All but the schema that decides which entity the text of a row makes. Empty if the parts differ.
std::string reading_of(const SurveyedTable& table, const Settings& settings,
                       const ImportRequest& request) {
  std::string reading;
  append_sized(reading, table.parts[0].source->facts().reading);
  for (const Part& part : table.parts) {
    if (part.source->facts().reading != table.parts[0].source->facts().reading) return {};
  }
  for (const auto& [setting, arguments] : settings) {
    for (const std::string& argument : arguments)
      append_sized(reading += static_cast<char>(setting), argument);
  }
  for (const auto& [old_name, new_name] : request.renames) {
    append_sized(reading, old_name);
    append_sized(reading, new_name);
  }
  return reading;
}

struct UnknownRows {
  std::vector<Piece> unknown;
  std::uint64_t known = 0;
  std::vector<std::pair<std::uint64_t, RowHash>> rows;  ///< Of the piece in hand, by offset.
};

void find_unknown_rows(RowSource::Cursor& cursor, const Piece& piece, RowHashes& hashes,
                       UnknownRows& found) {
  found.rows.clear();
  for (std::string_view text = cursor.skim(); !text.empty(); text = cursor.skim())
    found.rows.emplace_back(cursor.offset(), hashes.hash_of(text));
  bool in_a_run = false;
  for (const auto& [offset, hash] : found.rows) {
    const bool is_known = hashes.claim(hash);
    if (is_known && in_a_run) found.unknown.back().end = offset;
    if (!is_known && !in_a_run) found.unknown.push_back({offset, piece.end});
    in_a_run = !is_known;
    found.known += is_known ? 1 : 0;
  }
  activity::advance(found.rows.size());
}

}  // namespace

void set_known_rows_aside(SurveyedTable& table, const ImportRequest& request,
                          const RowHashCache& cache, State* stored) {
  const std::string reading = reading_of(table, table.settings, request);
  if (reading.empty()) return;
  const auto hashes = table.hashes = std::make_shared<RowHashes>(
      "import-" + Sha256{}.add(name_of(table.kind)).add(table.name).hex().substr(0, 16));
  if (stored != nullptr && table.stored != nullptr && cut_part(stored->tx(), table) == nullptr)
    hashes->recall(cache, reading, stored->tx(), target_head(stored->tx(), request),
                   {table.stored});
  if (!hashes->knows_rows()) return;

  activity::begin("finding changed rows");
  const auto find = [&](RowSource::Cursor& cursor, const Piece& piece, UnknownRows& own) {
    find_unknown_rows(cursor, piece, *hashes, own);
  };
  for (Part& part : table.parts) {
    const auto shares = over_pieces<UnknownRows>(part, find);
    part.pieces.clear();
    for (const UnknownRows& share : shares) {
      part.pieces.insert(part.pieces.end(), share.unknown.begin(), share.unknown.end());
      table.rows_set_aside += share.known;
    }
    std::ranges::sort(part.pieces, {}, &Piece::begin);
  }
  for (ByteReader memo{hashes->memo}; table.rows_set_aside > 0 && !memo.empty();) {
    const std::string name{memo.sized()};
    table.shapes_set_aside[name] = memo.varint();
  }
}

void keep_known_rows(const PlannedTable& plan, const ImportRequest& request, RowHashCache& cache,
                     Reading& tx, const Commit& commit) {
  RowHashes& hashes = *plan.table.hashes;
  hashes.memo.clear();
  for (const SurveyedColumn& column : plan.table.columns) {
    append_sized(hashes.memo, column.name);
    append_varint(hashes.memo, column.shapes);
  }
  const Settings& next_time = plan.table.is_alterable() ? plan.notes : plan.table.settings;
  cache.keep(std::move(hashes), reading_of(plan.table, next_time, request), tx, commit);
}

}  // namespace omnigraph::importing
