#include "lib/import/read/json/json_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "lib/import/read/array_lines.hpp"
#include "lib/import/read/column_names.hpp"
#include "lib/import/read/json/json_scanner.hpp"
#include "lib/import/read/json/object_rows.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t most_listed_places = 10;
constexpr std::size_t most_place_bytes = 1024;
const std::string top_place = ".";

std::string place_within(const std::string& place, const std::string& key) {
  return place == top_place ? key : place + "." + key;
}

/// The places in one object that could hold rows.
class PlaceSurvey {
 public:
  explicit PlaceSurvey(const TableText& text) : json_{text} {
    const bool has_only_objects = survey(top_place, 1);
    has_rows_ = !filled_.empty();
    if (!has_rows_) filled_ = empty_;
    if (filled_.empty() && has_only_objects) filled_ = {top_place};
  }

  [[nodiscard]] const std::vector<std::string>& places() const { return filled_; }
  /// Where there is no place, a user may still mean a list of plain values.
  [[nodiscard]] std::vector<std::string> choices() const {
    return filled_.empty() ? lists_ : filled_;
  }
  [[nodiscard]] bool has_rows() const { return has_rows_; }

 private:
  static void list(std::vector<std::string>& places, const std::string& place) {
    if (places.size() < most_listed_places && place.size() <= most_place_bytes)
      places.push_back(place);
  }

  std::string first_key() {
    if (json_.peek_inside() != '"') return "";
    const std::uint64_t begin = json_.offset();
    json_.accept('{');
    std::string key{json_.raw_key()};
    json_.go_to(begin);
    return key;
  }

  // Objects are rows if the first two begin with the same key. What is within a row is no place.
  bool survey(const std::string& place, std::size_t depth) {
    if (depth > max_row_depth) throw json_.too_deep(json_.offset(), depth);
    const std::size_t filled_before = filled_.size();
    const std::size_t empty_before = empty_.size();
    std::size_t members = 0;
    bool only_objects = true;
    bool alike = false;
    std::string leading_key;
    json_.each_item([&] {
      const std::string key = json_.read_key();
      const int first = json_.peek();
      only_objects = only_objects && first == '{';
      if (++members == 1 && only_objects) leading_key = first_key();
      if (members == 2 && only_objects) alike = !leading_key.empty() && first_key() == leading_key;
      if (first == '{' && !(only_objects && alike) && place.size() <= most_place_bytes) {
        survey(place_within(place, key), depth + 1);
        return;
      }
      const int inner = first == '[' ? json_.peek_inside() : 0;
      if (inner == '{' || inner == '[') list(filled_, place_within(place, key));
      if (inner == ']') list(empty_, place_within(place, key));
      if (inner != 0 && inner != ']') list(lists_, place_within(place, key));
      json_.skip_value();
    });
    if (only_objects && alike) {
      filled_.resize(filled_before);
      empty_.resize(empty_before);
      list(filled_, place);
    }
    return only_objects && members > 0;
  }

  JsonScanner json_;
  bool has_rows_ = false;
  std::vector<std::string> filled_;
  std::vector<std::string> lists_;
  std::vector<std::string> empty_;  ///< Arrays, which count only where no other place has rows.
};

// A grid has a row to a line, however the document is indented.
TableText one_to_a_line(const TableText& text, const JsonPlace& place) {
  TableText lines{text.name, {}, TableText::Lines::are_rows};
  JsonScanner json{text};
  for (const Piece& piece : place.pieces) {
    std::string out;
    for (json.go_to(piece.begin); json.offset() < piece.end; json.accept(','))
      append_on_one_line(out, json.raw_value());
    text.require_utf8(out);
    lines.bytes.append(out);
  }
  text.bytes.require_unchanged();
  return lines;
}

std::unique_ptr<RowSource> rows_at(const TableText& text, JsonPlace place, const Layout& layout) {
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

class PlaceFinder {
 public:
  PlaceFinder(const TableText& text, TextKind kind, const Layout& layout)
      : text_{text},
        kind_{kind},
        layout_{layout},
        stored_{folded_names(layout.stored_columns)},
        json_{text} {}

  JsonPlace find() {
    const int first = json_.peek();
    if (first == JsonScanner::end_of_text) throw json_.invalid("there is only white space");
    if (first != '[' && first != '{') throw json_.invalid("expected an array or an object");
    const std::string& wanted = layout_.records;
    if (first == '[') return top_arrays();
    if (kind_ == TextKind::json_lines && (wanted.empty() || wanted == top_place)) return lines();

    // Pages come as one object after another, each with its rows at --records.
    const bool is_there =
        !wanted.empty() && wanted != top_place && rows_within(top_place, wanted, 1);
    if (wanted.empty() || wanted == top_place) json_.skip_value();
    const bool several = json_.peek() != JsonScanner::end_of_text;
    if ((several || kind_ == TextKind::json_lines) && (!is_there || is_stored_row()))
      return lines();
    if (is_there) return pages(wanted);
    if (wanted.empty()) return only_place();
    json_.go_to(0);
    if (wanted == top_place && take_rows() && !found_.pieces.empty()) return at(top_place);
    throw no_rows();
  }

 private:
  JsonPlace at(const std::string& place) {
    found_.records = place;
    return std::move(found_);
  }

  void take_row(bool has_key) {
    json_.peek();
    const std::uint64_t begin = json_.offset();
    if (has_key) {
      json_.raw_key();
      json_.skip_colon();
    }
    json_.skip_value(max_row_bytes);
    std::vector<Piece>& pieces = found_.pieces;
    if (std::exchange(begins_piece_, false) || json_.offset() - pieces.back().begin > piece_bytes)
      pieces.push_back({begin, json_.offset()});
    pieces.back().end = json_.offset();
  }

  // Passes over a value, and takes its items as rows if they can be.
  bool take_rows() {
    const int first = json_.peek();
    const std::uint64_t begin = json_.offset();
    int item = first == '[' || first == '{' ? json_.peek_inside() : 0;
    const bool is_empty = item == ']' || item == '}';
    if (first == '{' && !is_empty) {
      json_.accept('{');
      json_.read_key();
      // Rows that came as members have a column for their names.
      item = json_.peek() == '{' && (stored_.empty() || stored_.contains("key")) ? '{' : 0;
      json_.go_to(begin);
    }
    const bool is_list = item != '{' && (stored_.empty() || stored_.contains("value"));
    const JsonPlace::Rows rows = first == '{'  ? JsonPlace::Rows::members
                                 : item == '[' ? JsonPlace::Rows::arrays
                                 : is_list     ? JsonPlace::Rows::values
                                               : JsonPlace::Rows::objects;
    if (item == 0 || (!is_empty && !found_.pieces.empty() && rows != found_.rows)) {
      json_.skip_value();
      return false;
    }
    if (!is_empty) found_.rows = rows;
    begins_piece_ = true;
    json_.each_item([&] { take_row(first == '{'); });
    return true;
  }

  // Passes over the object at `place`. A key may hold dots, so several may lead to `wanted`.
  bool rows_within(const std::string& place, const std::string& wanted, std::size_t depth) {
    if (depth > max_row_depth) throw json_.too_deep(json_.offset(), depth);
    bool found = false;
    json_.each_item([&] {
      const std::string inner = place_within(place, json_.read_key());
      bool here = false;
      if (inner == wanted) {
        here = take_rows();
      } else if (json_.peek() == '{' && wanted.starts_with(inner + ".")) {
        here = rows_within(inner, wanted, depth + 1);
      } else {
        json_.skip_value();
      }
      if (here && found) throw json_.invalid(fmt::format("'{}' comes twice", excerpt(wanted)));
      found = found || here;
    });
    return found;
  }

  JsonPlace pages(const std::string& place) {
    while (json_.peek() == '{') {
      const std::uint64_t begin = json_.offset();
      if (rows_within(top_place, place, 1)) continue;
      throw text_.fault(begin, fmt::format("this object has no rows at --records {}", place),
                        "check that each page was fetched");
    }
    if (json_.peek() != JsonScanner::end_of_text) throw json_.invalid("text follows the object");
    // A server that fails may leave the rows empty, and list its errors beside them.
    if (found_.pieces.empty() && !layout_.records_are_given && PlaceSurvey{text_}.has_rows())
      throw no_rows(place);
    return at(place);
  }

  // Pages may also be one array after another.
  JsonPlace top_arrays() {
    const int item = json_.peek_inside();
    if (item != '{' && item != '[' && item != ']' && item != JsonScanner::end_of_text) {
      json_.skip_value();
      if (json_.peek() == '[') return lines();
      json_.go_to(0);
    }
    if (!layout_.records.empty() && layout_.records != top_place) throw no_rows();
    while (json_.peek() == '[') {
      if (!take_rows()) throw json_.invalid("the rows of this array are unlike those before");
    }
    if (json_.peek() != JsonScanner::end_of_text) throw json_.invalid("text follows the array");
    return at(top_place);
  }

  JsonPlace lines() {
    found_ = {};
    json_.go_to(0);
    begins_piece_ = true;
    if (json_.peek() == '[') found_.rows = JsonPlace::Rows::arrays;
    while (json_.peek() != JsonScanner::end_of_text) {
      if (json_.peek() == ',')
        throw json_.invalid("a comma follows the object; JSON Lines have no separator");
      take_row(false);
    }
    if (stored_.empty() && !layout_.records.empty() && layout_.records != top_place) {
      found_.remarks.push_back(
          {"records",
           fmt::format("{}: --records leads to no array, so each object is a row", text_.name)});
    }
    return at("");
  }

  // Whether the first object has most of the stored columns. A tree's row has an array of the same
  // name as its envelope has, so nothing else tells them apart.
  [[nodiscard]] bool is_stored_row() const {
    std::set<std::string> known;
    JsonScanner json{text_};
    json.each_item([&] {
      if (std::string name = folded_name(json.read_key()); stored_.contains(name))
        known.insert(std::move(name));
      json.skip_value();
    });
    return 2 * known.size() > stored_.size();
  }

  JsonPlace only_place() {
    if (!stored_.empty() && is_stored_row()) return lines();
    const std::vector<std::string> places = PlaceSurvey{text_}.places();
    // In a file called JSON, a lone object may as well be a server's complaint.
    if (places.empty() && kind_ == TextKind::unnamed) return lines();
    json_.go_to(0);
    if (places.size() == 1 &&
        (places[0] == top_place ? take_rows() : rows_within(top_place, places[0], 1))) {
      // An empty list at a new place is no reason to delete what is stored.
      if (stored_.empty() || !found_.pieces.empty()) return at(places[0]);
    }
    throw no_rows();
  }

  // Whether the rows at `place` are arrays, and an import of them would stop for --header.
  [[nodiscard]] bool lacks_a_header(const std::string& place) const try {
    PlaceFinder trial{text_, kind_, layout_};
    if (place == top_place) {
      trial.take_rows();
    } else {
      trial.rows_within(top_place, place, 1);
    }
    if (trial.found_.rows == JsonPlace::Rows::arrays) rows_at(text_, trial.found_, layout_);
    return false;
  } catch (const Error& error) {
    return error.hint.find("--header") != std::string::npos;
  }

  [[nodiscard]] Error no_rows(const std::string& empty_place = "") const {
    const bool is_array = JsonScanner{text_}.peek() == '[';
    std::vector<std::string> flags =
        is_array ? std::vector{top_place} : PlaceSurvey{text_}.choices();
    std::erase(flags, layout_.records);
    if (!empty_place.empty()) flags.push_back(empty_place);
    for (std::string& flag : flags)
      flag = "--records " + shell_word(flag) + (lacks_a_header(flag) ? " --header none" : "");
    const std::string& wanted = layout_.records;
    const std::string what = wanted == top_place ? "no rows at the top"
                             : !wanted.empty()   ? fmt::format("no rows at '{}'", excerpt(wanted))
                             : flags.size() > 1  ? "several places that could hold its rows"
                                                 : "no array of objects";
    const std::string one_row = "--input jsonl takes the object as one row";
    Error error =
        unreadable(fmt::format("{} has {}", text_.name, what),
                   "check the file, or " +
                       (flags.empty() ? one_row : "name the rows with " + joined(flags, " or ")));
    if (!flags.empty() && wanted.empty()) error.other_hints.push_back("or " + one_row);
    return error;
  }

  const TableText& text_;
  TextKind kind_;
  const Layout& layout_;
  std::set<std::string> stored_;  ///< Folded.
  JsonScanner json_;
  JsonPlace found_;
  bool begins_piece_ = true;
};

}  // namespace

std::unique_ptr<RowSource> json_rows(const TableText& text, TextKind kind, const Layout& layout) {
  return rows_at(text, PlaceFinder{text, kind, layout}.find(), layout);
}

}  // namespace omnigraph::importing
