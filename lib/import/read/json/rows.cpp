#include "lib/import/read/json/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lib/import/read/array_lines.hpp"
#include "lib/import/read/column_names.hpp"
#include "lib/import/read/json/values.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/value.hpp"

namespace omnigraph::importing {
namespace {

class ObjectRows : public RowSource {
 public:
  ObjectRows(const TableText& text, JsonPlace place, const std::string& key, const Layout& layout)
      : RowSource{text, layout.nulls}, rows{place.rows} {
    pieces_ = std::move(place.pieces);
    facts_.records = std::move(place.records);
    facts_.remarks = std::move(place.remarks);
    facts_.has_empty_strings = true;
    for (const std::string& name : layout.flatten) flattened_.push_back(folded_name(name) + ".");
    if (rows == JsonPlace::Rows::members) facts_.key = {key};
    if (rows == JsonPlace::Rows::members || rows == JsonPlace::Rows::values) {
      std::size_t number = 2;
      std::ignore = column_for(facts_.key.empty() ? "value" : key, 0, number,
                               [](std::uint32_t) { return false; });
    }
    facts_.reading = fmt::format("json {} ", static_cast<int>(rows));
    append_netstring(facts_.reading, joined(facts_.key, "\n"));
    append_netstring(facts_.reading, joined(flattened_, "\n"));
    append_netstring(facts_.reading, joined(layout.nulls, "\n"));
  }

  /// Whether the keys of an object at `path` are columns. Flattening `a.b` flattens `a` too.
  [[nodiscard]] bool flattens(const std::string& path) const {
    if (flattened_.empty()) return false;
    const std::string prefix = folded_name(path) + ".";
    return std::ranges::any_of(flattened_,
                               [&](const auto& name) { return name.starts_with(prefix); });
  }

  /// The column for the key `path` at `offset`, apart from those that its row has used.
  std::uint32_t column_for(const std::string& path, std::uint64_t offset, std::size_t& number,
                           const std::function<bool(std::uint32_t)>& is_used) const {
    const std::scoped_lock lock{mutex_};
    // A key has no position that holds from one row to the next.
    ColumnName named = name_column(path, 1, number, [&](const std::string& name) {
      const auto known = by_name_.find(name);
      return known != by_name_.end() && is_used(known->second);
    });
    const auto [known, fresh] =
        by_name_.try_emplace(named.name, static_cast<std::uint32_t>(columns_.size()));
    named.position = offset;
    if (fresh) columns_.push_back(std::move(named));
    if (columns_.size() > max_columns) {
      throw text_.past_limit(offset, "columns", max_columns, columns_.size(),
                             "the rows have too many different keys");
    }
    std::uint64_t& position = columns_[known->second].position;
    position = std::min(position, offset);
    return known->second;
  }

  const JsonPlace::Rows rows;

 private:
  [[nodiscard]] std::unique_ptr<RowSplitter> splitter() const override;

  std::vector<std::string> flattened_;  ///< Folded, and each with a dot at its end.
  mutable std::map<std::string, std::uint32_t> by_name_;
};

/// Finding the place has seen to it that strings and brackets end.
class ObjectSplitter : public JsonSplitter {
 public:
  explicit ObjectSplitter(const ObjectRows& rows)
      : JsonSplitter{rows.text()}, rows_{rows}, are_members_{!rows.facts().key.empty()} {}

  bool skim(Row& row) override {
    if (!find(row)) return false;
    if (are_members_) {
      raw_value();
      expect(':');
    }
    raw_value();
    end(row);
    return true;
  }

  bool split(Row& row) override {
    begin(row);
    ++rows_split_;
    repeats_.clear();
    if (are_members_) {
      read_cell(row, use(0));
      expect(':');
    }
    if (rows_.rows == JsonPlace::Rows::values) {
      read_cell(row, 0);
    } else if (peek() == '{') {
      read_object(row, top_);
    } else {
      reject_value(row, "not an object", "an object");
    }
    end(row);
    return true;
  }

  // Splitting finds the row's end by itself.
  bool next(Row& row) override { return find(row) && split(row); }

 private:
  /// A key that this splitter has met in the top object or in one that is flattened.
  struct Member {
    std::string path;
    std::string quoted;  ///< The key as it is written.
    bool flattened = false;
    std::optional<std::uint32_t> column;
    Member* follower = nullptr;  ///< Rows mostly have their keys in one order.
    Member* first = nullptr;
    std::map<std::string, Member, std::less<>> members;
  };

  bool find(Row& row) {
    accept(',');
    peek();
    row.offset = offset_ + at_;
    return at_ < text_.size();
  }

  void end(Row& row) const {
    row.text = text_.substr(row.offset - offset_, offset_ + at_ - row.offset);
  }

  void read_object(Row& row, Member& object) {
    ++at_;
    if (accept('}')) return;
    Member** expected = &object.first;
    do {
      Member& member = read_key(object, *expected);
      expected = &member.follower;
      expect(':');
      if (member.flattened && peek() == '{') {
        read_object(row, member);
      } else if (member.flattened && text_.substr(at_).starts_with("null")) {
        at_ += 4;
      } else {
        read_cell(row, column_of(member));
      }
    } while (accept(','));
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
      member.flattened = rows_.flattens(member.path);
      known = object.members.emplace(quoted, std::move(member)).first;
    }
    return *(expected = &known->second);
  }

  // A column is known from its first key on, even if that holds null.
  std::uint32_t column_of(Member& member) {
    const auto is_used = [this](std::uint32_t column) {
      return column < last_row_of_.size() && last_row_of_[column] == rows_split_;
    };
    if (!member.column) {
      std::size_t number = 2;
      member.column =
          rows_.column_for(member.path, offset_ + at_, number, [](std::uint32_t) { return false; });
    }
    if (!is_used(*member.column)) return use(*member.column);
    std::size_t& number = repeats_.try_emplace(*member.column, 2).first->second;
    return use(rows_.column_for(member.path, offset_ + at_, number, is_used));
  }

  std::uint32_t use(std::uint32_t column) {
    if (column >= last_row_of_.size()) last_row_of_.resize(column + 1);
    last_row_of_[column] = rows_split_;
    return column;
  }

  const ObjectRows& rows_;
  bool are_members_;
  Member top_;
  std::uint64_t rows_split_ = 0;
  std::vector<std::uint64_t> last_row_of_;        ///< By column.
  std::map<std::uint32_t, std::size_t> repeats_;  ///< The next suffix of each that the row repeats.
};

std::unique_ptr<RowSplitter> ObjectRows::splitter() const {
  return std::make_unique<ObjectSplitter>(*this);
}

// A grid has a row to a line, however the document is indented.
TableText one_to_a_line(const TableText& text, const JsonPlace& place) {
  const ObjectRows rows{text, {.pieces = place.pieces}, "", {}};
  RowSource::Cursor cursor{rows};
  TableText lines{text.name, {}, TableText::Lines::are_rows};
  for (const Piece& piece : rows.pieces()) {
    cursor.go_to(piece);
    std::string out;
    for (std::string_view row = cursor.skim(); !row.empty(); row = cursor.skim())
      append_on_one_line(out, row);
    lines.bytes.append(out);
  }
  text.bytes.require_unchanged();
  return lines;
}

}  // namespace

std::unique_ptr<RowSource> object_rows(const TableText& text, JsonPlace place,
                                       const std::string& key, const Layout& layout) {
  return std::make_unique<ObjectRows>(text, std::move(place), key, layout);
}

std::unique_ptr<RowSource> json_rows(const TableText& text, JsonKind kind, const Layout& layout) {
  JsonPlace place = find_json_place(text, kind, layout);
  if (place.rows != JsonPlace::Rows::arrays)
    return object_rows(text, std::move(place), "key", layout);
  const std::shared_ptr<Grid> grid = array_lines(one_to_a_line(text, place));
  grid->facts.records = place.records;
  Heading heading = find_heading(*grid, layout);
  if (heading.line && std::ranges::any_of(heading.names, [](const std::string& name) {
        return name.starts_with("{\"") || name.starts_with("[[");
      })) {
    throw grid->text.fault(heading.line->begin, "this would be the header, but it holds no names",
                           "--header none takes it as a row");
  }
  return rows_below(std::move(heading), grid, layout);
}

}  // namespace omnigraph::importing
