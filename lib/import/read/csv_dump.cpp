#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/import/plan/names.hpp"
#include "lib/import/read/csv_layout.hpp"
#include "lib/import/read/dump.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "store/base/activity.hpp"

namespace omnigraph::importing {
namespace {

Error too_many_cells(const Source& source, std::uint64_t offset) {
  return source.past_limit(offset, "columns", max_columns, max_columns + 1,
                           "the row has too many cells; check the separator");
}

class CsvRowParser : public RowParser {
 public:
  CsvRowParser(const Source& source, const CsvLayout& layout, bool pad)
      : source_{source}, layout_{layout}, pad_{pad}, scanner_{layout.dialect, max_columns} {
    for (const std::string& name : layout.header) {
      names_.push_back(trimmed(name));
      if (!names_.back().empty()) named_ = names_.size();
    }
  }

  void start(std::string_view piece, std::uint64_t offset) override {
    piece_ = piece;
    offset_ = offset;
    scanner_.start(piece);
  }

  bool next(Row& row) override {
    if (!scanner_.next()) return false;
    const std::vector<std::string_view>& cells = scanner_.cells();
    row.offset = offset_ + scanner_.begin();
    row.text = piece_.substr(scanner_.begin(), scanner_.end() - scanner_.begin());
    if (cells.size() > max_columns) throw too_many_cells(source_, row.offset);
    row.cells.clear();
    for (std::uint32_t column = 0; column < cells.size(); ++column) {
      if (!cells[column].empty()) row.cells.push_back({.column = column, .text = cells[column]});
    }
    row.repeats_header = std::ranges::equal(
        cells, names_, [this](auto cell, auto name) { return is_name(cell, name); });
    row.surplus = std::ssize(cells) - std::ssize(names_);
    row.fault = {};
    if (scanner_.has_text_after_quote()) {
      row.fault = "text after a closing quote";
      row.detail = "text follows a closing quote; a quote inside a quoted cell is written twice";
    } else if (row.surplus != 0) {
      check_width(row, cells.size());
    }
    row.garbled = !row.fault.empty();
    return true;
  }

 private:
  // In a file of one column, a value may well be the header's word in another case.
  [[nodiscard]] bool is_name(std::string_view cell, std::string_view name) const {
    if (cell.size() != name.size() && (cell.starts_with(' ') || cell.ends_with(' ')))
      cell = trimmed(cell);
    return cell == name ||
           (named_ > 1 && cell.size() == name.size() && lowered(cell) == lowered(name));
  }

  void check_width(Row& row, std::size_t cells) const {
    const std::size_t width = names_.size();
    const bool too_few = cells < named_ && !pad_;
    const bool too_many = cells > width + layout_.spare_cells ||
                          (!row.cells.empty() && row.cells.back().column >= width);
    if (!too_few && !too_many) return;
    row.fault = too_few ? "too few cells" : "too many cells";
    row.detail = fmt::format("{}: {}, where the header has {}", row.fault, cells, width);
  }

  const Source& source_;
  const CsvLayout& layout_;
  bool pad_;
  std::vector<std::string_view> names_;
  std::size_t named_ = 0;  ///< The columns up to the last that has a name.
  CsvScanner scanner_;
  std::string_view piece_;
  std::uint64_t offset_ = 0;
};

class CsvDump : public Dump {
 public:
  CsvDump(const Source& source, const DumpOptions& options)
      : Dump{source, options}, layout_{find_layout(source, options)}, pad_{options.pad} {
    if (layout_.header.size() > max_columns) throw too_many_cells(source, 0);
    name_columns();
    cut();
    if (layout_.oddly_spaced_row) {
      remarks_.push_back({"spaces", source.place(*layout_.oddly_spaced_row) +
                                        (layout_.dialect.spaced
                                             ? " has no space after a separator; the space that "
                                               "most rows have there is not taken for text"
                                             : " has a space after a separator, as the header has; "
                                               "many rows do not, so it is kept as text")});
    }
    if (layout_.titles == 0) return;
    remarks_.push_back(
        {"titles",
         fmt::format("{}: skipped {} above the header ('{}'); --skip N says how many to skip",
                     source.name, counted(layout_.titles, "title line"),
                     excerpt(layout_.first_title))});
  }

  [[nodiscard]] char separator() const override { return layout_.dialect.separator; }
  [[nodiscard]] std::uint64_t skipped_bytes() const override { return layout_.skipped_bytes; }

 private:
  [[nodiscard]] std::unique_ptr<RowParser> parser() override {
    return std::make_unique<CsvRowParser>(source_, layout_, pad_);
  }

  // A name that the file spells out is never given to a repeated one.
  void name_columns() {
    std::set<std::string> spelled;
    for (const std::string& raw : layout_.header) spelled.insert(tidy_name(raw));
    std::set<std::string> taken;
    for (const std::string& raw : layout_.header) {
      const std::string own = tidy_name(raw);
      columns_.push_back(name_column(raw, columns_.size() + 1, [&](const std::string& name) {
        return taken.contains(name) || (name != own && spelled.contains(name));
      }));
      taken.insert(columns_.back().name);
    }
  }

  // From the start of the file's table, so that a quote left open in the header is seen too.
  void cut() {
    std::string scratch;
    const StoredText& text = source_.text;
    std::size_t bytes = piece_bytes;
    for (std::uint64_t at = layout_.header_offset; at < text.size();) {
      activity::throw_if_interrupted();
      const std::string_view ahead = text.read(at, bytes, scratch);
      const bool last = at + ahead.size() == text.size();
      CsvExtent extent = csv_extent(ahead, layout_.dialect, piece_bytes);
      if (last && extent.open_quote != std::string_view::npos) {
        throw source_.fault(
            at + extent.open_quote, "this quote is never closed",
            "the file may be cut off; a quote inside a quoted cell is written twice");
      }
      if (last && extent.whole_rows <= piece_bytes && ahead.size() <= max_row_bytes)
        extent.whole_rows = ahead.size();
      if (extent.whole_rows == 0 && ahead.size() > max_row_bytes) {
        throw source_.past_limit(at, "row_bytes", max_row_bytes, ahead.size(),
                                 "the row is too long, or a quote in it is never closed");
      }
      const std::uint64_t end = at + extent.whole_rows;
      if (end > std::max(at, layout_.data_offset))
        pieces_.push_back({std::max(at, layout_.data_offset), end});
      bytes = end == at ? std::min(bytes * 4, max_row_bytes + 1) : piece_bytes;
      at = end;
    }
  }

  CsvLayout layout_;
  bool pad_;
};

}  // namespace

std::unique_ptr<Dump> open_csv(const Source& source, const DumpOptions& options) {
  return std::make_unique<CsvDump>(source, options);
}

}  // namespace omnigraph::importing
