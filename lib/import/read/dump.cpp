#include "lib/import/read/dump.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/import/plan/settings.hpp"
#include "lib/import/read/decode.hpp"
#include "lib/import/read/encoding.hpp"
#include "lib/import/read/unpack.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {

void check_encoding(const std::string& encoding) {
  check_options({.encoding = encoding});
}

StoredText decoded(StoredText bytes, const std::string& name,
                   const std::optional<std::string>& encoding) {
  UnpackBudget budget;
  if (Package package{bytes, name, budget, true}; package.kind() == Package::Kind::compressed) {
    bytes = {};
    package.each_member([&](const std::string&, const ByteStream& more) {
      for (std::string_view part = more(); !part.empty(); part = more()) bytes.append(part);
    });
  }
  return as_utf8({name, bytes}, encoding.value_or("")).bytes;
}

Dump::Dump(const Source& source, const DumpOptions& options) : source_{source} {
  const auto said = [&](Setting setting) {
    return value_of(options.settings, setting).value_or("");
  };
  Layout layout{
      .delimiter = said(Setting::delimiter),
      .skip = parse_count(said(Setting::skip)),
      .header = said(Setting::header),
      .records =
          value_of(options.settings, Setting::records).value_or(options.usual_records.value_or("")),
      .flatten = values_of(options.settings, Setting::flatten),
      .nulls = values_of(options.settings, Setting::null),
      .pad = options.pad,
      .records_are_given = options.records_are_given};
  if (layout.records.starts_with('\n')) layout.records = layout.records == "\n[" ? "." : "";
  if (options.stored != nullptr) {
    layout.stored_columns.reserve(options.stored->properties.size());
    for (const Property& one : options.stored->properties)
      layout.stored_columns.push_back(one.name);
  }
  InputOptions input;
  if (options.format)
    input.format = std::array{"csv", "json", "jsonl"}.at(static_cast<std::size_t>(*options.format));
  const std::string name = source.name.substr(0, source.name.rfind(".gz"));
  rows_ = tables_in({name, source.text, source.name}, input).front().rows(layout);
  if (!rows_->facts().records.empty()) records_ = rows_->facts().records;
}

void Dump::each_row(const std::function<bool(const Row&)>& visit) {
  Cursor cursor{*this};
  for (const Piece& piece : pieces()) {
    cursor.go_to(piece);
    while (const Row* row = cursor.next()) {
      if (!visit(*row)) return;
    }
  }
}

void Dump::each_line(std::string_view text, std::uint64_t offset,
                     const std::function<void(const Row&)>& visit) {
  RowSource::Cursor cursor{*rows_};
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find_first_of("\r\n", at), text.size());
    cursor.go_to({offset + at, offset + end});
    if (const Row* row = cursor.next()) visit(*row);
  }
}

const Row* Dump::Cursor::next() {
  const Row* row = cursor_.next();
  if (row == nullptr || !row->fault.empty()) return row;
  for (const std::uint32_t key : dump_.keys_) {
    const auto cell = std::ranges::find(row->cells, key, &Cell::column);
    if (cell != row->cells.end() && !trimmed(cell->text).empty()) continue;
    keyless_ = *row;
    keyless_.fault = "empty key";
    keyless_.detail = fmt::format("the key '{}' is empty", dump_.column(key).name);
    return &keyless_;
  }
  return row;
}

}  // namespace omnigraph::importing
