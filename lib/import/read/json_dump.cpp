#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "lib/import/plan/names.hpp"
#include "lib/import/plan/settings.hpp"
#include "lib/import/read/dump.hpp"
#include "lib/import/read/json_skimmer.hpp"
#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/value.hpp"

namespace omnigraph::importing {
namespace {

class JsonDump : public Dump {
 public:
  JsonDump(const Source& source, const DumpOptions& options) : Dump{source, options} {
    JsonRows rows = find_json_rows(source, options);
    pieces_ = std::move(rows.pieces);
    records_ = std::move(rows.records);
    const std::string place = place_of_rows(records_.value_or(""));
    if (records_ && options.records_are_given) {
      remarks_.push_back(
          {"records", fmt::format("{}: --records leads to no array, so the rows are taken {}",
                                  source.name, place)});
    } else if (records_ && options.usual_records &&
               place != place_of_rows(*options.usual_records)) {
      remarks_.push_back({"records", fmt::format("{}: the rows are {}, and were {}", source.name,
                                                 place, place_of_rows(*options.usual_records))});
    }
    for (const std::string& name : values_of(options.settings, Setting::flatten))
      flattened_.push_back(folded_name(name) + ".");
  }

  /// Whether the keys of an object at `path` are columns. Flattening `a.b` flattens `a` too.
  [[nodiscard]] bool flattens(const std::string& path) const {
    if (flattened_.empty()) return false;
    const std::string prefix = folded_name(path) + ".";
    return std::ranges::any_of(flattened_,
                               [&](const auto& name) { return name.starts_with(prefix); });
  }

  /// The column for the key `path` at `offset`, apart from those that its row has used.
  std::uint32_t column_for(const std::string& path, std::uint64_t offset,
                           const std::function<bool(std::uint32_t)>& is_used) {
    const std::scoped_lock lock{mutex_};
    // A key has no position that holds from one row to the next.
    ColumnName named = name_column(path, 1, [&](const std::string& name) {
      const auto known = by_name_.find(name);
      return known != by_name_.end() && is_used(known->second);
    });
    const auto [known, fresh] =
        by_name_.try_emplace(named.name, static_cast<std::uint32_t>(columns_.size()));
    named.position = offset;
    if (fresh) columns_.push_back(std::move(named));
    if (columns_.size() > max_columns) {
      throw source_.past_limit(offset, "columns", max_columns, columns_.size(),
                               "the rows have too many different keys");
    }
    std::uint64_t& position = columns_[known->second].position;
    position = std::min(position, offset);
    return known->second;
  }

 private:
  [[nodiscard]] std::unique_ptr<RowParser> parser() override;

  std::vector<std::string> flattened_;  ///< Folded, and each with a dot at its end.
  std::map<std::string, std::uint32_t> by_name_;
};

/// Reads the members of each row. The skimmer has seen to it that strings and brackets end.
class JsonRowParser : public RowParser {
 public:
  explicit JsonRowParser(JsonDump& dump) : dump_{dump} {}

  void start(std::string_view piece, std::uint64_t offset) override {
    text_ = piece;
    offset_ = offset;
    at_ = 0;
  }

  bool next(Row& row) override {
    if (peek() == ',') ++at_;
    const char first = peek();
    if (at_ == text_.size()) return false;
    const std::size_t begin = at_;
    row_ = &row;
    ++rows_;
    row.offset = offset_ + begin;
    row.cells.clear();
    row.fault = {};
    owned_count_ = 0;
    if (first == '{') {
      read_object(top_);
    } else {
      const std::string_view value = raw_value();
      if (first != '"' && first != '[') std::ignore = form_of_word(value);
      set_fault("not an object", fmt::format("expected an object, found {}", excerpt(value)));
    }
    row.text = text_.substr(begin, at_ - begin);
    return true;
  }

 private:
  /// A key that this parser has met in the top object or in one that is flattened.
  struct Member {
    std::string path;
    std::string quoted;  ///< The key as it is written.
    bool flattened = false;
    std::optional<std::uint32_t> column;
    Member* follower = nullptr;  ///< Rows mostly have their keys in one order.
    Member* first = nullptr;
    std::map<std::string, Member, std::less<>> members;
  };

  [[nodiscard]] Error invalid(std::string_view what) const {
    return dump_.source().fault(offset_ + std::min(at_, text_.size()),
                                fmt::format("invalid JSON: {}", what), "correct the file");
  }

  void set_fault(std::string_view reason, std::string detail) {
    row_->fault = reason;
    row_->detail = std::move(detail);
  }

  char peek() {
    while (at_ < text_.size() && is_json_space(text_[at_])) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  void expect(char wanted) {
    if (peek() != wanted) throw invalid(fmt::format("expected '{}'", wanted));
    ++at_;
  }

  std::string_view raw_value() {
    const std::string_view rest = text_.substr(at_);
    const bool nests = rest.starts_with('"') || rest.starts_with('{') || rest.starts_with('[');
    const std::size_t size =
        nests ? JsonNesting{}.end_in(rest)
              : static_cast<std::size_t>(std::ranges::find_if(rest, ends_json_word) - rest.begin());
    if (size == 0 || size == std::string_view::npos) throw invalid("expected a value");
    at_ += size;
    return rest.substr(0, size);
  }

  void read_object(Member& object) {
    ++at_;
    if (peek() == '}') {
      ++at_;
      return;
    }
    Member** expected = &object.first;
    while (true) {
      Member& member = read_key(object, *expected);
      expected = &member.follower;
      expect(':');
      if (peek() == '{' && member.flattened) {
        read_object(member);
      } else {
        read_cell(member);
      }
      if (peek() != ',') break;
      ++at_;
    }
    expect('}');
  }

  Member& read_key(Member& object, Member*& expected) {
    if (peek() != '"') throw invalid("expected a key in double quotes");
    if (expected != nullptr && text_.substr(at_).starts_with(expected->quoted)) {
      at_ += expected->quoted.size();
      return *expected;
    }
    const std::string_view quoted = raw_value();
    auto known = object.members.find(quoted);
    if (known == object.members.end()) {
      Member member{.path = &object == &top_ ? "" : object.path + ".",
                    .quoted = std::string{quoted}};
      try {
        member.path += json_string_text(quoted);
      } catch (const BadInput&) {
        throw invalid("a key holds a bad escape or a control character");
      }
      member.flattened = dump_.flattens(member.path);
      known = object.members.emplace(quoted, std::move(member)).first;
    }
    return *(expected = &known->second);
  }

  // A column is known from its first key on, even if that holds null.
  std::uint32_t column_of(Member& member) {
    const auto is_used = [this](std::uint32_t column) {
      return column < last_row_of_.size() && last_row_of_[column] == rows_;
    };
    if (!member.column)
      member.column =
          dump_.column_for(member.path, offset_ + at_, [](std::uint32_t) { return false; });
    const std::uint32_t column = is_used(*member.column)
                                     ? dump_.column_for(member.path, offset_ + at_, is_used)
                                     : *member.column;
    if (column >= last_row_of_.size()) last_row_of_.resize(column + 1);
    last_row_of_[column] = rows_;
    return column;
  }

  void read_cell(Member& member) {
    const char first = peek();
    if (first == '"') {
      const std::string_view rest = text_.substr(at_ + 1);
      const std::size_t size = first_json_special(rest);
      if (size < rest.size() && rest[size] == '"') {
        row_->cells.push_back({column_of(member), Cell::Form::string, false, rest.substr(0, size)});
        at_ += size + 2;
        return;
      }
    }
    const std::string_view raw = raw_value();
    if (raw == "null" && member.flattened) return;
    Cell cell{.column = column_of(member), .text = raw};
    if (raw == "null") return;
    if (first != '"' && first != '{' && first != '[') {
      cell.form = form_of_word(raw);
    } else if (!respell(cell, member)) {
      return;
    }
    row_->cells.push_back(cell);
  }

  // Python writes the floats that JSON lacks as bare words. They are read as a CSV cell would be.
  [[nodiscard]] Cell::Form form_of_word(std::string_view word) const {
    if (is_json_number(word)) return Cell::Form::number;
    if (word == "true" || word == "false" || word == "null") return Cell::Form::boolean;
    if (word == "NaN" || word == "Infinity" || word == "-Infinity") return Cell::Form::text;
    throw invalid(fmt::format("'{}' is no value", excerpt(word)));
  }

  // For a string with escapes, an array or an object. False if that makes the row bad.
  bool respell(Cell& cell, const Member& member) {
    static const Property any_json{.type = {.scalar = Scalar::json}};
    const bool is_string = cell.text[0] == '"';
    cell.form = is_string ? Cell::Form::string : Cell::Form::structure;
    if (cell.text == "[]" || cell.text == "{}") return true;
    if (owned_count_ == owned_.size()) owned_.emplace_back();
    std::string& text = owned_[owned_count_++];
    try {
      if (is_string) {
        text = json_string_text(cell.text);
      } else {
        text.clear();
        cell.rounded = append_canonical(text, cell.text, "", any_json) == Precision::rounded;
      }
    } catch (const BadInput&) {
      set_fault("invalid JSON value",
                fmt::format("'{}' is invalid JSON, or has a key twice or a number beyond F64: {}",
                            member.path, excerpt(cell.text)));
      return false;
    }
    cell.text = text;
    return true;
  }

  JsonDump& dump_;
  Member top_;
  std::string_view text_;
  std::uint64_t offset_ = 0;
  std::size_t at_ = 0;
  Row* row_ = nullptr;
  std::uint64_t rows_ = 0;
  std::vector<std::uint64_t> last_row_of_;  ///< By column.
  std::deque<std::string> owned_;           ///< The texts of cells that the file spells otherwise.
  std::size_t owned_count_ = 0;
};

std::unique_ptr<RowParser> JsonDump::parser() {
  return std::make_unique<JsonRowParser>(*this);
}

}  // namespace

std::unique_ptr<Dump> open_json(const Source& source, const DumpOptions& options) {
  return std::make_unique<JsonDump>(source, options);
}

}  // namespace omnigraph::importing
