#include "lib/format/report/phrase.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "lib/format/report/align.hpp"
#include "lib/format/shown.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

using Items = std::vector<std::string_view>;

/// Two values that are no wider than this together are shown whole.
constexpr std::size_t short_pair_columns = 56;

bool is_container(std::string_view json) {
  return json.starts_with('[') || json.starts_with('{');
}

bool is_unseen(Character character) {
  const utf8proc_category_t category = utf8proc_category(character.code);
  return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CF;
}

// The one Unicode form of all that look like `text`.
std::string appearance(std::string_view text) {
  std::uint8_t* folded = nullptr;
  const auto size = utf8proc_map(
      reinterpret_cast<const std::uint8_t*>(text.data()),
      static_cast<utf8proc_ssize_t>(text.size()), &folded,
      static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE));
  const std::unique_ptr<std::uint8_t, decltype(&std::free)> owner{folded, &std::free};
  if (size < 0) return std::string{text};
  return {reinterpret_cast<const char*>(folded), static_cast<std::size_t>(size)};
}

std::string visible_part(std::string_view text) {
  std::string ink;
  for (Character next; !text.empty(); text.remove_prefix(next.bytes)) {
    next = first_character(text);
    if (!is_unseen(next)) ink += text.substr(0, next.bytes);
  }
  return ink;
}

std::string spelled_out(std::string_view text, bool letters_too) {
  std::string spelled;
  for (Character next; !text.empty(); text.remove_prefix(next.bytes)) {
    next = first_character(text);
    if (next.code == ' ') {
      spelled += "·";
    } else if (next.code < 0x80 || !(letters_too || is_unseen(next))) {
      spelled += text.substr(0, next.bytes);
    } else {
      spelled += next.code > 0xFFFF ? fmt::format("\\U{:08x}", next.code)
                                    : fmt::format("\\u{:04x}", next.code);
    }
  }
  return spelled;
}

// Rewrites two different texts if they would look alike, and says whether it did.
bool tell_apart(std::string& before, std::string& after) {
  const std::string old = visible_part(before);
  const std::string now = visible_part(after);
  if (old == now || appearance(old) == appearance(now)) {
    before = spelled_out(before, old != now);
    after = spelled_out(after, old != now);
    return true;
  }
  if (printable(before) != printable(after)) return false;
  before = json_string(before);
  after = json_string(after);
  return true;
}

bool needs_quotes(std::string_view text) {
  return text.empty() || text == "null" || text.front() == ' ' || text.back() == ' ' ||
         text.front() == '"';
}

// Among other JSON, text is bare only if it cannot be taken for anything else.
std::string item_text(std::string_view json) {
  if (!json.starts_with('"')) return std::string{json};
  const std::string text = unquote(json);
  const bool bare =
      !needs_quotes(text) && text != "true" && text != "false" && text != "absent" &&
      text.find_first_of(",[]{}") == std::string::npos &&
      (text.front() > '9' || text.find_first_not_of("0123456789+-.eE") != std::string::npos);
  return bare ? text : std::string{json};
}

std::string items_text(std::span<const std::string_view> items) {
  std::string text;
  for (const std::string_view item : items) text += (text.empty() ? "" : ", ") + item_text(item);
  return text;
}

/// Where unchanged text stands: before the first change, between two, or after the last.
enum class ContextPlace : std::uint8_t { start, middle, end };

// Unchanged text, of which only the parts next to a change matter. Cuts fall between words.
void append_context(Phrase& phrase, std::string_view raw, ContextPlace place, std::size_t columns) {
  const std::string text = printable(raw);
  std::string_view head = place == ContextPlace::start ? "" : first_columns(text, columns);
  std::string_view tail = place == ContextPlace::end ? "" : last_columns(text, columns);
  constexpr std::size_t smallest_cut = 12;
  if (head.size() + tail.size() + smallest_cut >= text.size()) {
    append(phrase, Mark::plain, text);
    return;
  }
  constexpr std::string_view breaks = " /";
  if (const std::size_t at = head.find_last_of(breaks); at < head.size() && at > head.size() / 2)
    head = head.substr(0, at + 1);
  if (const std::size_t at = tail.find_first_of(breaks); at < tail.size() / 2)
    tail.remove_prefix(at);
  append(phrase, Mark::plain, head);
  append(phrase, Mark::aside, ellipsis);
  append(phrase, Mark::plain, tail);
}

Fragment rest_fragment(std::size_t changes) {
  return {Mark::aside, fmt::format("{} and {}", ellipsis, grouped(changes, "more change"))};
}

/// Walks two values side by side.
class ValueComparison {
 public:
  explicit ValueComparison(const Cuts& cuts) : cuts_{cuts} {}

  void compare(const std::string& path, std::string_view before, std::string_view after,
               Scalar scalar) {
    const auto both = [&](char first) {
      return before.starts_with(first) && after.starts_with(first);
    };
    if (before == after) return;
    if (both('{')) {
      for (const auto& [step, old, now] : changed_members(before, after))
        compare(path + step, old, now, scalar);
      return;
    }
    const Items old = both('[') ? items_of(before) : Items{};
    const Items now = both('[') ? items_of(after) : Items{};
    if (std::ranges::any_of(old, is_container) || std::ranges::any_of(now, is_container)) {
      compare_containers(path, old, now);
      return;
    }
    if (found_.size() == cuts_.places) {
      ++left_out_;
      return;
    }
    Phrase phrase = both('"') ? of_texts(unquote(before), unquote(after)) : of_lists(old, now);
    if (phrase.empty()) {
      const auto side = [&](std::string_view json, Mark mark) {
        if (json.empty()) return Fragment{Mark::aside, path.empty() ? "null" : "absent"};
        return Fragment{mark, value_fragment(json, scalar, cuts_.value).text};
      };
      phrase = {side(before, Mark::before),
                {Mark::arrow, std::string{arrow_text}},
                side(after, Mark::after)};
    }
    found_.push_back({printable(path), std::move(phrase)});
  }

  std::vector<Difference> take() {
    if (left_out_ > 0) found_.push_back({"", {rest_fragment(left_out_)}});
    return std::move(found_);
  }

 private:
  // An item is named by its place in the new list, or in the old one if it is gone.
  void compare_containers(const std::string& path, const Items& old, const Items& now) {
    for (const Edit& edit : list_edits(old, now)) {
      for (std::size_t o = edit.old_begin, n = edit.new_begin; o < edit.old_end || n < edit.new_end;
           ++o, ++n) {
        compare(fmt::format("{}[{}]", path, n < edit.new_end ? n : o),
                o < edit.old_end ? old[o] : "", n < edit.new_end ? now[n] : "", Scalar::json);
      }
    }
  }

  // Empty where the two whole values say it best.
  [[nodiscard]] Phrase of_texts(std::string before, std::string after) const {
    if (display_width(printable(before)) + display_width(printable(after)) <= short_pair_columns) {
      if (before.empty() || after.empty() || !tell_apart(before, after)) return {};
      return {{Mark::before, printable(before)},
              {Mark::arrow, std::string{arrow_text}},
              {Mark::after, printable(after)}};
    }
    const std::vector<Edit> edits = word_edits(before, after);
    std::size_t kept = before.size();
    for (const Edit& edit : edits) kept -= edit.old_end - edit.old_begin;
    const bool unalike = kept * 2 <= std::min(before.size(), after.size());
    // Whole values are cut, so they must differ early.
    if (unalike && edits.front().old_begin < Cuts{}.context &&
        appearance(visible_part(before)) != appearance(visible_part(after)))
      return {};

    Phrase phrase;
    std::size_t at = 0;
    for (std::size_t i = 0; i < edits.size(); ++i) {
      if (i == cuts_.places) {
        phrase.push_back(rest_fragment(edits.size() - i));
        return phrase;
      }
      const auto [old_begin, old_end, new_begin, new_end] = edits[i];
      append_context(phrase, std::string_view{before}.substr(at, old_begin - at),
                     i == 0 ? ContextPlace::start : ContextPlace::middle, cuts_.context);
      std::string removed = before.substr(old_begin, old_end - old_begin);
      std::string added = after.substr(new_begin, new_end - new_begin);
      tell_apart(removed, added);
      append(phrase, Mark::removed, shortened(removed, cuts_.value));
      append(phrase, Mark::added, shortened(added, cuts_.value));
      at = old_end;
    }
    append_context(phrase, std::string_view{before}.substr(at), ContextPlace::end, cuts_.context);
    return phrase;
  }

  [[nodiscard]] Phrase of_lists(std::span<const std::string_view> old,
                                std::span<const std::string_view> now) const {
    if (old.empty() || now.empty()) return {};
    const std::vector<Edit> edits = list_edits(old, now);
    Phrase phrase{{Mark::plain, "["}};
    std::string_view comma;
    const auto separate = [&] { append(phrase, Mark::plain, std::exchange(comma, ", ")); };
    const auto context = [&](std::size_t begin, std::size_t end, ContextPlace place) {
      if (begin == end) return;
      separate();
      append_context(phrase, items_text(old.subspan(begin, end - begin)), place, cuts_.context);
    };
    std::size_t at = 0;
    for (std::size_t i = 0; i < std::min(edits.size(), cuts_.places); ++i) {
      const auto [old_begin, old_end, new_begin, new_end] = edits[i];
      context(at, old_begin, i == 0 ? ContextPlace::start : ContextPlace::middle);
      std::string removed = items_text(old.subspan(old_begin, old_end - old_begin));
      std::string added = items_text(now.subspan(new_begin, new_end - new_begin));
      if (!removed.empty() && !added.empty()) tell_apart(removed, added);
      separate();
      append(phrase, Mark::removed, shortened(removed, cuts_.value));
      append(phrase, Mark::added, shortened(added, cuts_.value));
      at = old_end;
    }
    if (edits.size() > cuts_.places) {
      separate();
      phrase.push_back(rest_fragment(edits.size() - cuts_.places));
    } else {
      context(at, old.size(), ContextPlace::end);
    }
    append(phrase, Mark::plain, "]");
    return phrase;
  }

  Cuts cuts_;
  std::vector<Difference> found_;
  std::size_t left_out_ = 0;
};

}  // namespace

void append(Phrase& phrase, Mark mark, std::string_view text) {
  if (text.empty()) return;
  if (phrase.empty() || phrase.back().mark != mark) phrase.push_back({mark, ""});
  phrase.back().text += text;
}

std::string shortened(std::string_view text, std::size_t columns) {
  // A column takes at most four bytes, unless accents pile up.
  constexpr std::size_t bytes_per_column = 8;
  if (text.size() / bytes_per_column <= columns) return fitted(printable(text), columns);
  const std::string start = printable(first_bytes(text, columns * bytes_per_column));
  return fitted(start + std::string{ellipsis}, columns);
}

Fragment value_fragment(std::string_view json, Scalar scalar, std::size_t columns) {
  if (json.empty()) return {Mark::aside, "null"};
  if (json.starts_with('['))
    return {Mark::plain, shortened("[" + items_text(items_of(json)) + "]", columns)};
  if (scalar == Scalar::json || !json.starts_with('"'))
    return {Mark::plain, shortened(item_text(json), columns)};
  std::string scratch;
  const std::string_view text = unquote(json, scratch);
  return {Mark::plain, shortened(needs_quotes(text) ? json : text, columns)};
}

std::vector<Difference> differences(std::string_view before, std::string_view after, Scalar scalar,
                                    const Cuts& cuts) {
  ValueComparison comparison{cuts};
  comparison.compare("", before, after, scalar);
  return comparison.take();
}

}  // namespace omnigraph
