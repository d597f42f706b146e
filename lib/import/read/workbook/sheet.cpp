#include "lib/import/read/workbook/sheet.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <array>
#include <charconv>

#include "lib/import/read/workbook/xml.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::uint64_t most_sheet_rows = std::uint64_t{1} << 24;

// What XML cannot hold is written as _x000D_, and so is the underscore of text that looks like it.
void append_cell_text(std::string& out, std::string_view text) {
  std::string plain;
  std::size_t done = 0;
  for (std::size_t at = text.find("_x"); at != std::string_view::npos;
       at = text.find("_x", at + 1)) {
    std::uint16_t code = 0;
    const char* const digits = text.data() + at + 2;
    if (at < done || at + 7 > text.size() || text[at + 6] != '_' ||
        std::from_chars(digits, digits + 4, code, 16).ptr != digits + 4 ||
        !utf8proc_codepoint_valid(code)) {
      continue;
    }
    std::array<utf8proc_uint8_t, 4> bytes{};
    plain += text.substr(done, at - done);
    plain.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
    done = at + 7;
  }
  append_json_string(out, done == 0 ? text : std::string_view{plain += text.substr(done)});
}

/// Gathers the text of a value, which may come in runs. A phonetic reading is no part of it.
struct XmlValue {
  const std::string& workbook;
  std::string text;
  bool is_open = false;
  bool in_reading = false;

  void mark(std::string_view element, bool opens) {
    if (element == "v" || element == "t") {
      is_open = opens && !in_reading;
    } else if (element == "rPh") {
      in_reading = opens;
    }
  }

  void add(std::string_view part) {
    if (!is_open) return;
    if (text.size() + part.size() > max_row_bytes) {
      throw over_limit("row_bytes", max_row_bytes, text.size() + part.size(),
                       fmt::format("{} has a cell that is too long", workbook));
    }
    text += part;
  }
};

class SheetReader {
 public:
  SheetReader(const std::string& name, const WorkbookCommons& commons, UnpackBudget& budget)
      : name_{name}, commons_{commons}, budget_{budget} {}

  Sheet read(const ByteStream& xml) && {
    read_xml(xml, name_,
             {[&](std::string_view element, XmlAttributes all) { open(element, all); },
              [&](std::string_view element) { close(element); },
              [&](std::string_view part) { cell_.add(part); }});
    out_ += '\n';
    flush();
    return std::move(sheet_);
  }

 private:
  enum class CellType : std::uint8_t { number, shared, text, date, boolean };

  void open(std::string_view element, XmlAttributes attributes) {
    if (element == "c" && in_row_) {
      open_cell(attributes);
    } else if (element == "f") {
      has_formula_ = true;
    } else if (element == "row" && in_rows_ && !in_row_) {
      open_row(attributes["r"]);
    } else if (element == "sheetData") {
      in_rows_ = true;
    } else if (in_row_) {
      cell_.mark(element, true);
    }
  }

  void close(std::string_view element) {
    if (element == "c" && in_row_) {
      close_cell();
    } else if (element == "row" && in_row_) {
      in_row_ = false;
      if (written_ > 0) out_ += ']';
      if (out_.size() > piece_bytes) flush();
    } else if (element == "sheetData") {
      in_rows_ = false;
    } else {
      cell_.mark(element, false);
    }
  }

  [[nodiscard]] Error fault(std::string_view what, std::string_view hint) const {
    return unreadable(fmt::format("row {} of {}: {}", row_, name_, what), hint);
  }
  [[nodiscard]] Error damaged(std::string_view what) const {
    return fault(what, "the workbook is damaged; save it again in a spreadsheet");
  }

  void flush() {
    budget_.add_unpacked(out_.size(), name_);
    sheet_.text.bytes.append(out_);
    out_.clear();
  }

  void open_row(std::string_view number) {
    const std::uint64_t row = number.empty() ? row_ + 1 : parse_count(number).value_or(0);
    if (row <= row_ || row > most_sheet_rows) throw damaged("the next row is out of order");
    out_.append(row - std::max<std::uint64_t>(row_, 1), '\n');
    row_ = row;
    in_row_ = true;
    column_ = written_ = 0;
    row_begin_ = out_.size();
  }

  void open_cell(XmlAttributes attributes) {
    std::size_t column = 0;
    for (const char c : attributes["r"]) {
      if (c < 'A' || c > 'Z' || column > max_columns) break;
      column = column * 26 + static_cast<std::size_t>(c - 'A' + 1);
    }
    column_ = column == 0 ? column_ + 1 : column;
    const std::string_view type = attributes["t"];
    type_ = type.empty() || type == "n" ? CellType::number
            : type == "s"               ? CellType::shared
            : type == "b"               ? CellType::boolean
            : type == "d"               ? CellType::date
                                        : CellType::text;
    style_ = type_ == CellType::number ? parse_count(attributes["s"]).value_or(0) : 0;
    has_formula_ = false;
    cell_.text.clear();
  }

  void close_cell() {
    if (cell_.text.empty() && has_formula_ && type_ != CellType::text) {
      throw fault("a formula has no result, since no spreadsheet has worked it out",
                  "open the workbook in one and save it, as 'soffice --convert-to xlsx --outdir "
                  "saved FILE' does");
    }
    if (cell_.text.empty()) return;
    if (column_ <= written_ || column_ > max_columns) throw damaged("a cell is out of order");
    out_ += written_ == 0 ? '[' : ',';
    while (++written_ < column_) out_ += "null,";
    sheet_.width = std::max(sheet_.width, column_);
    append_value();
    if (const std::size_t bytes = out_.size() - row_begin_; bytes > max_row_bytes) {
      throw over_limit("row_bytes", max_row_bytes, bytes,
                       fmt::format("row {} of {} is too long", row_, name_));
    }
  }

  void append_value() {
    static const NumberFormat general;
    if (type_ == CellType::number) {
      const NumberFormat& format =
          style_ < commons_.styles.size() ? commons_.styles[style_] : general;
      if (!format.append(out_, trimmed(cell_.text), commons_.counts_from_1904))
        append_cell_text(out_, cell_.text);
    } else if (type_ == CellType::shared) {
      const std::vector<std::uint32_t>& ends = commons_.string_ends;
      const std::uint64_t index = parse_count(trimmed(cell_.text)).value_or(ends.size());
      if (index >= ends.size()) throw damaged("a cell names a text that the workbook lacks");
      const std::size_t begin = index == 0 ? 0 : ends[index - 1];
      out_.append(commons_.strings, begin, ends[index] - begin);
    } else if (type_ == CellType::boolean) {
      out_ += trimmed(cell_.text) == "0" || trimmed(cell_.text) == "false" ? "false" : "true";
    } else {
      if (type_ == CellType::date && cell_.text.size() > 10 && cell_.text[10] == 'T') {
        cell_.text[10] = ' ';
        if (cell_.text.find_first_not_of("0:.Z", 11) == std::string::npos) cell_.text.resize(10);
      }
      append_cell_text(out_, cell_.text);
    }
  }

  const std::string& name_;
  const WorkbookCommons& commons_;
  UnpackBudget& budget_;
  Sheet sheet_{{name_, {}, TableText::Lines::are_rows}};
  std::string out_;
  bool in_rows_ = false;
  bool in_row_ = false;
  std::uint64_t row_ = 0;      ///< From 1.
  std::size_t row_begin_ = 0;  ///< In `out_`.
  std::size_t written_ = 0;    ///< How many of the row's columns are in `out_`.
  // Of the cell that is open:
  XmlValue cell_{name_};
  std::size_t column_ = 0;  ///< From 1.
  CellType type_ = CellType::number;
  std::uint64_t style_ = 0;
  bool has_formula_ = false;
};

}  // namespace

void read_shared_strings(const ByteStream& xml, const std::string& name, WorkbookCommons& commons) {
  XmlValue value{name};
  const auto close = [&](std::string_view element) {
    value.mark(element, false);
    if (element != "si") return;
    append_cell_text(commons.strings, value.text);
    value.text.clear();
    commons.string_ends.push_back(static_cast<std::uint32_t>(commons.strings.size()));
    const std::size_t bytes = commons.strings.size() + 4 * commons.string_ends.size();
    if (bytes <= max_shared_string_bytes) return;
    throw over_limit("shared_string_bytes", max_shared_string_bytes, bytes,
                     fmt::format("{} has too much text; save its sheets as CSV", name));
  };
  read_xml(xml, name,
           {[&](std::string_view element, XmlAttributes) { value.mark(element, true); }, close,
            [&](std::string_view part) { value.add(part); }});
}

Sheet read_sheet(const ByteStream& xml, const std::string& name, const WorkbookCommons& commons,
                 UnpackBudget& budget) {
  return SheetReader{name, commons, budget}.read(xml);
}

}  // namespace omnigraph::importing
