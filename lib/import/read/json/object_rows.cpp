#include "lib/import/read/json/object_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lib/import/read/column_names.hpp"
#include "lib/import/read/json/json_splitter.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

class ObjectRows : public RowSource {
 public:
  ObjectRows(const TableText& text, JsonPlace place, const std::string& key, const Layout& layout)
      : RowSource{text, layout.nulls}, rows{place.rows} {
    pieces_ = std::move(place.pieces);
    facts_.records = std::move(place.records);
    facts_.remarks = std::move(place.remarks);
    for (const std::string& name : layout.flatten) flattened_.push_back(folded_name(name) + ".");
    if (rows == JsonPlace::Rows::members) facts_.key = {key};
    if (rows != JsonPlace::Rows::objects)
      std::ignore = column_for(facts_.key.empty() ? "value" : key, 0);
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

  /// The column for the key `path`, which is at `offset`.
  std::uint32_t column_for(const std::string& path, std::uint64_t offset) const {
    std::size_t number = 2;
    return column_for(path, offset, number, [](std::uint32_t) { return false; });
  }

  /// The same apart from the columns that its row has used. For `number`, see `name_column`.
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
    json_.accept(',');
    if (!begin(row)) return false;
    if (are_members_) {
      json_.skip_value();
      json_.skip_colon();
    }
    json_.skip_value();
    row.text = json_.text_since(row.offset);
    return true;
  }

  bool next(Row& row) override {
    json_.accept(',');
    if (!begin(row)) return false;
    ++rows_split_;
    repeats_.clear();
    if (are_members_) {
      read_cell(row, use(0));
      json_.skip_colon();
    }
    if (rows_.rows == JsonPlace::Rows::values) {
      read_cell(row, 0);
    } else if (json_.peek() == '{') {
      read_object(row, top_);
    } else {
      reject_value(row, "not an object", "an object");
    }
    row.text = json_.text_since(row.offset);
    return true;
  }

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

  void read_object(Row& row, Member& object) {
    Member** expected = &object.first;
    json_.each_item([&] {
      Member& member = read_key(object, *expected);
      expected = &member.follower;
      json_.skip_colon();
      if (member.flattened && json_.peek() == '{') {
        read_object(row, member);
      } else if (member.flattened && json_.ahead().starts_with("null")) {
        json_.advance(4);
      } else {
        read_cell(row, column_of(member));
      }
    });
  }

  Member& read_key(Member& object, Member*& expected) {
    if (expected != nullptr && json_.ahead().starts_with(expected->quoted)) {
      json_.advance(expected->quoted.size());
      return *expected;
    }
    const std::string_view quoted = json_.raw_key();
    auto known = object.members.find(quoted);
    if (known == object.members.end()) {
      const std::string path =
          (&object == &top_ ? "" : object.path + ".") + json_.text_of_key(quoted);
      known =
          object.members.emplace(quoted, Member{path, std::string{quoted}, rows_.flattens(path)})
              .first;
    }
    return *(expected = &known->second);
  }

  // A column is known from its first key on, even if that holds null.
  std::uint32_t column_of(Member& member) {
    const auto is_used = [this](std::uint32_t column) {
      return column < last_row_of_.size() && last_row_of_[column] == rows_split_;
    };
    if (!member.column) member.column = rows_.column_for(member.path, json_.offset());
    if (!is_used(*member.column)) return use(*member.column);
    std::size_t& number = repeats_.try_emplace(*member.column, 2).first->second;
    return use(rows_.column_for(member.path, json_.offset(), number, is_used));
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

}  // namespace

std::unique_ptr<RowSource> object_rows(const TableText& text, JsonPlace place,
                                       const std::string& key, const Layout& layout) {
  return std::make_unique<ObjectRows>(text, std::move(place), key, layout);
}

}  // namespace omnigraph::importing
