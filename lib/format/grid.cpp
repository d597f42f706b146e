#include "lib/format/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "lib/format/csv_out.hpp"
#include "lib/format/markup.hpp"
#include "lib/format/width.hpp"
#include "lib/text/escapes.hpp"

namespace omnigraph {
namespace {

class CsvGrid final : public GridWriter {
 public:
  CsvGrid(Output& out, const WriterOptions& options) : csv_{out, options} {}

  void begin(const std::vector<std::string>& titles) override {
    for (const std::string& title : titles) csv_.text(title);
    csv_.end_row();
  }

  void row(std::span<const GridCell> cells) override {
    for (const auto& [form, text] : cells)
      form == GridCell::Form::text ? csv_.text(text) : csv_.word(text);
    csv_.end_row();
  }

 private:
  CsvOut csv_;
};

class MarkdownGrid final : public GridWriter {
 public:
  MarkdownGrid(Output& out, bool full) : out_{out}, full_{full} {}

  void begin(const std::vector<std::string>& titles) override {
    std::vector<std::string> texts = titles;
    for (std::string& text : texts) text = markdown_text(text);
    write_markdown_header(out_, texts);
  }

  void row(std::span<const GridCell> cells) override {
    std::vector<std::string> texts;
    texts.reserve(cells.size());
    for (const auto& [form, text] : cells) {
      texts.push_back(form == GridCell::Form::null ? "*null*"
                      : full_                      ? whole_markdown_text(text)
                                                   : markdown_text(text));
    }
    write_markdown_row(out_, texts);
  }

 private:
  Output& out_;
  bool full_;
};

void write_json_cell(JsonOut& json, const GridCell& cell) {
  if (cell.form == GridCell::Form::text) {
    json.value(cell.text);
  } else {
    json.raw(cell.form == GridCell::Form::null ? "null" : std::string_view{cell.text});
  }
}

/// `{columns, rows}`, where a row is an array.
class JsonGrid final : public GridWriter {
 public:
  explicit JsonGrid(Output& out) : json_{out, JsonOut::Layout::indented} {}

  void begin(const std::vector<std::string>& titles) override {
    json_.begin_object().field("columns", titles).key("rows").begin_array();
  }
  void row(std::span<const GridCell> cells) override {
    json_.begin_array();
    for (const GridCell& cell : cells) write_json_cell(json_, cell);
    json_.end_array();
  }
  void finish() override { json_.end_array().end_object().end_line(); }

 private:
  JsonOut json_;
};

/// An object on a line for each row.
class JsonLinesGrid final : public GridWriter {
 public:
  explicit JsonLinesGrid(Output& out) : json_{out, JsonOut::Layout::compact} {}

  // A reader of JSON keeps only one of two equal keys.
  void begin(const std::vector<std::string>& titles) override {
    std::set<std::string> taken;
    for (const std::string& title : titles) {
      std::string key = printable(title);
      for (int number = 2; !taken.insert(key).second; ++number)
        key = fmt::format("{}_{}", printable(title), number);
      keys_.push_back(key);
    }
  }
  void row(std::span<const GridCell> cells) override {
    json_.begin_object();
    for (std::size_t i = 0; i < cells.size(); ++i)
      write_json_cell(json_.escaped_key(keys_[i]), cells[i]);
    json_.end_object().end_line();
  }

 private:
  JsonOut json_;
  std::vector<std::string> keys_;
};

class AlignedGrid final : public GridWriter {
 public:
  AlignedGrid(Output& out, const WriterOptions& options)
      : out_{out},
        style_{options.style},
        room_{options.full || !options.style.terminal ? any_width : options.style.width} {}

  void begin(const std::vector<std::string>& titles) override {
    for (const std::string& title : titles)
      columns_.push_back({.wanted = display_width(titles_.emplace_back(printable(title)))});
  }

  void row(std::span<const GridCell> cells) override {
    std::vector<GridCell>& held = rows_.emplace_back();
    held.reserve(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const GridCell::Form form = cells[i].form;
      const std::string text = form == GridCell::Form::null ? "null" : printable(cells[i].text);
      held.push_back({form, form == GridCell::Form::text ? fitted(text, room_) : text});
      held_bytes_ += held.back().text.size();
      AlignedColumn& column = columns_[i];
      column.wanted = std::max(column.wanted, display_width(held.back().text));
      column.has_text = column.has_text || form == GridCell::Form::text;
      if (form == GridCell::Form::number) column.digits = std::max(column.digits, text.size());
    }
    if (rows_.size() == most_rows || held_bytes_ > most_bytes) finish();
  }

  void finish() override {
    fit_columns();
    if (!titles_.empty()) write_header();
    for (const std::vector<GridCell>& cells : std::exchange(rows_, {})) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const std::string text = fitted(cells[i].text, columns_[i].width);
        const bool null = cells[i].form == GridCell::Form::null;
        write_cell(i, null ? style_.paint(Style::Ink::faint, text) : text);
      }
    }
    held_bytes_ = 0;
  }

 private:
  static constexpr std::size_t most_rows = 1000;
  static constexpr std::size_t most_bytes = std::size_t{16} << 20;
  static constexpr std::size_t narrowest = 8;
  static constexpr std::string_view gap = "  ";

  struct AlignedColumn {
    std::size_t wanted = 0;
    std::size_t width = 0;
    std::size_t digits = 0;  ///< Of its longest number, which is never cut.
    bool has_text = false;
  };

  // The widest columns give way first.
  void fit_columns() {
    for (std::size_t cap = room_;; --cap) {
      std::size_t total = 0;
      for (AlignedColumn& column : columns_) {
        column.width = std::max(std::min(column.wanted, cap), column.digits);
        total += column.width + gap.size();
      }
      if (total <= gap.size() || total - gap.size() <= room_ || cap <= narrowest) return;
    }
  }

  void write_header() {
    const std::vector<std::string> titles = std::exchange(titles_, {});
    for (std::size_t i = 0; i < titles.size(); ++i)
      write_cell(i, style_.paint(Style::Ink::bold, fitted(titles[i], columns_[i].width)));
    for (std::size_t i = 0; i < titles.size(); ++i)
      write_cell(i, style_.paint(Style::Ink::faint, std::string(columns_[i].width, '-')));
  }

  void write_cell(std::size_t index, const std::string& text) {
    const AlignedColumn& column = columns_[index];
    const bool last = index + 1 == columns_.size();
    if (column.digits > 0 && !column.has_text) {
      out_ << padding(text, column.width) << text;
    } else {
      out_ << text << (last ? "" : padding(text, column.width));
    }
    out_ << (last ? "\n" : gap);
  }

  Output& out_;
  Style style_;
  std::size_t room_;
  std::vector<std::string> titles_;  ///< Until they are written.
  std::vector<AlignedColumn> columns_;
  std::vector<std::vector<GridCell>> rows_;
  std::size_t held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<GridWriter> make_grid_writer(Output& out, const WriterOptions& options) {
  if (options.format == Format::csv) return std::make_unique<CsvGrid>(out, options);
  if (options.format == Format::markdown) return std::make_unique<MarkdownGrid>(out, options.full);
  if (options.format == Format::json) return std::make_unique<JsonGrid>(out);
  if (options.format == Format::rows) return std::make_unique<JsonLinesGrid>(out);
  return std::make_unique<AlignedGrid>(out, options);
}

}  // namespace omnigraph
