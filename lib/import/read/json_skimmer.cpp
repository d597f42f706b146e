#include "lib/import/read/json_skimmer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/settings.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/value.hpp"
#include "store/base/activity.hpp"

namespace omnigraph::importing {
namespace {

constexpr int end_of_text = -1;
constexpr std::size_t most_listed_arrays = 10;

/// An array that might hold the rows.
struct RowArray {
  std::string path;
  std::size_t depth = 0;  ///< 1 for a member of the top object.
  std::vector<Dump::Piece> pieces;
};

class JsonSkimmer {
 public:
  JsonSkimmer(const Source& source, const DumpOptions& options)
      : source_{source},
        stored_{options.stored},
        usual_{options.usual_records},
        format_{options.format},
        records_are_given_{options.records_are_given},
        records_{value_of(options.settings, Setting::records)} {
    if (records_ == "") records_.reset();
  }

  JsonRows find() {
    const int first = peek();
    if (first == end_of_text) throw invalid("there is only white space");
    if (first == '[') return {top_arrays(), std::string{in_top_array}};
    if (first != '{') throw invalid("expected an array or an object");
    const bool by_lines = format_ == ImportFormat::jsonl;
    if (!by_lines || records_) skim_object("", 1);
    const bool several = by_lines || peek() != end_of_text;
    if (records_ && !arrays_.empty()) {
      if (several) require_pages_and_no_rows(*records_);
      return {pages()};
    }
    if (several || (!records_ && is_itself_a_row())) return {lines(), std::string{in_lines}};
    const RowArray& rows = chosen();
    require_usual_place(rows);
    return {rows.pieces, rows.path};
  }

 private:
  [[nodiscard]] Error invalid(std::string_view what) const {
    return source_.fault(at_, fmt::format("invalid JSON: {}", what),
                         "correct the file, or name its format with --input");
  }
  [[nodiscard]] Error cut_off(std::uint64_t begin) const {
    return source_.fault(begin, "the JSON is cut off: what begins here never ends",
                         "fetch the file again");
  }

  // The bytes from the position on, of which there are none only at the end.
  std::string_view ahead() {
    if (at_ < window_at_ || at_ >= window_at_ + window_.size()) {
      activity::throw_if_interrupted();
      window_ = source_.text.read(window_at_ = at_, piece_bytes, scratch_);
    }
    return window_.substr(at_ - window_at_);
  }

  template <class Stop>
  int skip_until(Stop stop) {
    for (std::string_view text = ahead(); !text.empty(); text = ahead()) {
      const auto* found = std::ranges::find_if(text, stop);
      at_ += static_cast<std::uint64_t>(found - text.begin());
      if (found != text.end()) return static_cast<unsigned char>(*found);
    }
    return end_of_text;
  }

  int peek() {
    return skip_until([](char c) { return !is_json_space(c); });
  }

  // Takes the comma or the bracket that follows an item of what began at `begin`.
  bool has_more(char closing, std::uint64_t begin) {
    const int next = peek();
    if (next == end_of_text) throw cut_off(begin);
    if (next != ',' && next != closing) throw invalid(fmt::format("expected ',' or '{}'", closing));
    ++at_;
    return next == ',';
  }

  void skip_value(std::uint64_t most_bytes) {
    const int first = peek();
    const std::uint64_t begin = at_;
    if (first == end_of_text) throw cut_off(begin);
    bool ended = first != '"' && first != '{' && first != '[';
    if (ended) skip_until(ends_json_word);
    if (ended && at_ == begin) throw invalid("expected a value");
    for (JsonNesting nesting; !ended && at_ - begin <= most_bytes;) {
      const std::string_view text = ahead();
      if (text.empty()) throw cut_off(begin);
      const std::size_t end = nesting.end_in(text);
      if (nesting.deepest() > max_row_depth) throw too_deep(begin, nesting.deepest());
      ended = end != std::string_view::npos;
      at_ += ended ? end : text.size();
    }
    if (at_ - begin > most_bytes)
      throw source_.past_limit(begin, "row_bytes", most_bytes, at_ - begin, "the row is too long");
  }

  [[nodiscard]] Error too_deep(std::uint64_t begin, std::size_t depth) const {
    return source_.past_limit(begin, "json_depth", max_row_depth - 1, depth - 1,
                              "a value has too many levels");
  }

  void take_row(std::vector<Dump::Piece>& pieces) {
    peek();
    const std::uint64_t begin = at_;
    skip_value(max_row_bytes);
    if (pieces.empty() || at_ - pieces.back().begin > piece_bytes) pieces.push_back({begin, at_});
    pieces.back().end = at_;
  }

  std::vector<Dump::Piece> array() {
    const std::uint64_t begin = at_++;
    std::vector<Dump::Piece> pieces;
    if (peek() == ']') {
      ++at_;
      return pieces;
    }
    do {
      take_row(pieces);
    } while (has_more(']', begin));
    return pieces;
  }

  // The pages of an API often come as one array after another.
  std::vector<Dump::Piece> top_arrays() {
    std::vector<Dump::Piece> pieces;
    while (peek() == '[') std::ranges::copy(array(), std::back_inserter(pieces));
    if (peek() != end_of_text) throw invalid("text follows the array");
    return pieces;
  }

  [[nodiscard]] bool is_stored_structure(const std::string& name) const {
    const Property* property = stored_ == nullptr ? nullptr : stored_->find_property(name);
    return property != nullptr &&
           (property->type.scalar == Scalar::json || property->type.is_array());
  }

  // The rows of a tree have an array of the same name as its envelope has.
  void require_pages_and_no_rows(const std::string& records) const {
    if (records_are_given_ || !is_stored_structure(records.substr(0, records.find('.')))) return;
    throw Error{
        ErrorKind::bad_request,
        fmt::format("the objects of {} may be rows, or pages with rows under '{}'", source_.name,
                    excerpt(records)),
        "nothing was written; give that --records again for pages, or --records '' for rows"};
  }

  // Pages also come as one object after another, each with its rows at --records. The first has
  // been skimmed.
  std::vector<Dump::Piece> pages() {
    std::vector<Dump::Piece> pieces = chosen().pieces;
    while (peek() == '{') {
      const std::uint64_t begin = at_;
      arrays_.clear();
      skim_object("", 1);
      if (arrays_.empty()) {
        throw source_.fault(
            begin, fmt::format("this object has no array at --records {}", records_.value_or("")),
            "check that each page was fetched");
      }
      std::ranges::copy(chosen().pieces, std::back_inserter(pieces));
    }
    if (peek() != end_of_text) throw invalid("text follows the object");
    return pieces;
  }

  std::vector<Dump::Piece> lines() {
    at_ = 0;
    std::vector<Dump::Piece> pieces;
    while (peek() != end_of_text) {
      if (peek() == ',') throw invalid("a comma follows the object; JSON Lines have no separator");
      take_row(pieces);
    }
    return pieces;
  }

  std::string member_name(std::uint64_t object) {
    if (peek() != '"') throw peek() == end_of_text ? cut_off(object) : invalid("expected a key");
    const std::uint64_t begin = at_;
    skip_value(max_row_bytes);
    std::string scratch;
    const std::string_view quoted = source_.text.read(begin, at_ - begin, scratch);
    if (peek() != ':') throw peek() == end_of_text ? cut_off(object) : invalid("expected ':'");
    ++at_;
    try {
      return json_string_text(quoted);
    } catch (const BadInput&) {
      throw invalid("a key holds a bad escape or a control character");
    }
  }

  void skim_object(const std::string& prefix, std::size_t depth) {
    const std::uint64_t begin = at_++;
    if (depth > max_row_depth) throw too_deep(begin, depth);
    if (peek() == '}') {
      ++at_;
      return;
    }
    do {
      const std::string path = prefix + member_name(begin);
      const int first = peek();
      // Without --records, one level more is worth a look, for the hint.
      if (first == '{' && (records_ ? records_->starts_with(path + ".") : depth == 1)) {
        skim_object(path + ".", depth + 1);
      } else if (first == '[' && (records_ ? path == records_ : holds_objects())) {
        keep({path, depth, array()});
      } else {
        skip_value(UINT64_MAX);
      }
    } while (has_more('}', begin));
  }

  bool holds_objects() {
    const std::uint64_t begin = at_++;
    const int first = peek();
    at_ = begin;
    return first == '{' || first == ']';
  }

  // A few of each sort are enough to choose, or to say that there is no choice.
  void keep(RowArray found) {
    const auto alike = std::ranges::count_if(arrays_, [&](const RowArray& other) {
      return other.depth == found.depth && other.pieces.empty() == found.pieces.empty();
    });
    if (static_cast<std::size_t>(alike) < most_listed_arrays) arrays_.push_back(std::move(found));
  }

  // An empty array counts only where no other has objects.
  [[nodiscard]] std::vector<const RowArray*> candidates() const {
    const bool any_filled =
        std::ranges::any_of(arrays_, [](const RowArray& one) { return !one.pieces.empty(); });
    std::vector<const RowArray*> found;
    for (const RowArray& one : arrays_) {
      if (records_ || (one.depth == 1 && one.pieces.empty() != any_filled)) found.push_back(&one);
    }
    return found;
  }

  // In a file called JSON, a lone object may as well be an envelope or a server's complaint.
  [[nodiscard]] bool is_itself_a_row() const {
    const std::vector<const RowArray*> found = candidates();
    if (found.empty()) return !format_;
    const bool fits = std::ranges::all_of(found, [&](const RowArray* one) {
      return is_stored_structure(one->path) && one->path != usual_;
    });
    if (!fits || !format_ || usual_ == in_lines) return fits;
    throw Error{ErrorKind::bad_request,
                fmt::format("{} may be one row, or have its rows under '{}'", source_.name,
                            excerpt(found[0]->path)),
                "nothing was written; say which with --input jsonl or --records"};
  }

  // A server that fails may answer with an array of errors, beside or in place of that of the rows.
  void require_usual_place(const RowArray& rows) const {
    if (!usual_ || rows.path == usual_) return;
    if (!rows.pieces.empty() && std::ranges::count(arrays_, *usual_, &RowArray::path) == 0) return;
    throw Error{ErrorKind::bad_request,
                fmt::format("{} has no rows {} as before, but an array {}", source_.name,
                            place_of_rows(*usual_), place_of_rows(rows.path)),
                "nothing was written; check the file, or name the rows with --records"};
  }

  [[nodiscard]] const RowArray& chosen() const {
    const std::vector<const RowArray*> found = candidates();
    if (found.size() == 1) return *found[0];
    if (records_) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("{} has {} array at --records {}", source_.name,
                              found.empty() ? "no" : "more than one", *records_),
                  "nothing was written; check the file, or give another --records"};
    }
    std::vector<std::string> paths;
    paths.reserve(arrays_.size());
    for (const RowArray& one : arrays_) paths.push_back(excerpt(one.path));
    throw Error{ErrorKind::bad_request,
                fmt::format("{} is an object with {} of objects", source_.name,
                            found.empty() ? "no array" : "several arrays"),
                paths.empty() ? "nothing was written; --records a.b leads to rows that are deeper, "
                                "and --input jsonl takes the object as one row"
                              : "nothing was written; name the rows with --records: " +
                                    joined(paths, " or ")};
  }

  const Source& source_;
  const Type* stored_;
  std::optional<std::string> usual_;
  std::optional<ImportFormat> format_;
  bool records_are_given_;
  std::optional<std::string> records_;
  std::vector<RowArray> arrays_;
  std::uint64_t at_ = 0;
  std::uint64_t window_at_ = 0;
  std::string_view window_;
  std::string scratch_;
};

}  // namespace

std::size_t JsonNesting::end_in(std::string_view part) {
  std::size_t at = 0;
  while (at < part.size()) {
    if (escaped_) {
      escaped_ = false;
      ++at;
    } else if (in_string_) {
      at += first_json_special(part.substr(at));
      if (at == part.size()) break;
      const char special = part[at++];
      escaped_ = special == '\\';
      in_string_ = special != '"';
      if (!in_string_ && depth_ == 0) return at;
    } else {
      // The two kinds of bracket differ in one bit.
      const auto is_plain = [](char c) {
        return c != '"' && (c | 0x20) != '{' && (c | 0x20) != '}';
      };
      while (at < part.size() && is_plain(part[at])) ++at;
      if (at == part.size()) break;
      const char mark = part[at++];
      in_string_ = mark == '"';
      if ((mark | 0x20) == '{') deepest_ = std::max(deepest_, ++depth_);
      if ((mark | 0x20) == '}' && --depth_ == 0) return at;
    }
  }
  return std::string_view::npos;
}

std::string json_string_text(std::string_view quoted) {
  const std::string_view inner = quoted.substr(1, quoted.size() - 2);
  if (first_json_special(inner) == inner.size()) return std::string{inner};
  return unquote(canonical_value(quoted, "", {}));
}

std::string place_of_rows(const std::string& records) {
  return records == in_top_array || records == in_lines
             ? "at the top"
             : fmt::format("under '{}'", excerpt(records));
}

JsonRows find_json_rows(const Source& source, const DumpOptions& options) {
  return JsonSkimmer{source, options}.find();
}

}  // namespace omnigraph::importing
