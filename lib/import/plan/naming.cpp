#include "lib/import/plan/naming.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <memory>

#include "lib/import/read/cell.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/file.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph::importing {
namespace {

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                 std::ssize(text), &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owned{bytes, std::free};
  return size < 0 ? std::string{text} : std::string{bytes, bytes + size};
}

// Finds one of `dates`, perhaps with a time, after `edge` and before the end of a word.
std::string date_pattern(std::string_view edge, std::string_view dates) {
  const std::string_view time =
      R"((?:[-_. t]| at )?\d\d?(?:[-_.:h]?\d\d){0,2}(?:\.\d+)?(?:z| ?utc| ?[ap]m|\+\d\d:?\d\d)?)";
  const std::string spelled = fmt::format(
      fmt::runtime(dates), fmt::arg("y", R"((?:19|20)\d\d)"), fmt::arg("n", R"(\d\d?)"),
      fmt::arg("_", "[-_., ]{0,2}"),
      fmt::arg("month",
               "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|"
               "aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"));
  return fmt::format("(?i)(^|{})(?:{})(?:{})?($|[^a-z0-9])", edge, spelled, time);
}

}  // namespace

std::string composed(std::string_view text) {
  return mapped(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
}

std::string case_folded(std::string_view text) {
  return mapped(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
}

std::string tidy_name(std::string_view raw) {
  std::string name;
  bool broken = false;
  while (!raw.empty()) {
    const auto byte = static_cast<unsigned char>(raw[0]);
    const bool c1 = byte == 0xC2 && raw.size() > 1 && static_cast<unsigned char>(raw[1]) < 0xA0;
    const bool control = byte < 0x20 || byte == 0x7F || c1;
    // A line break in a header's cell, CR LF included, becomes one space.
    if (!control || !broken) name += control ? ' ' : raw[0];
    broken = control;
    raw.remove_prefix(c1 ? 2 : 1);
  }
  std::string_view rest = name;
  for (std::size_t before = 0; before != rest.size();) {
    before = rest.size();
    rest = trimmed(rest);
    for (const std::string_view blank : {byte_order_mark, no_break_space}) {
      if (rest.starts_with(blank)) rest.remove_prefix(blank.size());
      if (rest.ends_with(blank)) rest.remove_suffix(blank.size());
    }
  }
  return std::string{trimmed(first_bytes(rest, max_name_bytes))};
}

std::string folded_name(std::string_view name) {
  return case_folded(tidy_name(name));
}

std::vector<std::optional<std::size_t>> pair_names(const std::vector<std::string>& names,
                                                   const std::vector<std::string>& others) {
  std::vector<std::optional<std::size_t>> places(names.size());
  std::map<std::string_view, std::size_t> left;
  for (std::size_t at = 0; at < others.size(); ++at) left.emplace(others[at], at);
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (auto same = left.extract(names[at])) places[at] = same.mapped();
  }
  std::multimap<std::string, std::size_t> folded;
  for (const auto& [name, at] : left) folded.emplace(folded_name(name), at);
  for (std::size_t at = 0; at < names.size() && !folded.empty(); ++at) {
    if (places[at]) continue;
    const std::string name = folded_name(names[at]);
    if (folded.count(name) == 1) places[at] = folded.extract(name).mapped();
  }
  return places;
}

std::string suffixed_name(std::string_view name, std::string_view suffix) {
  return std::string{first_bytes(name, max_name_bytes - suffix.size())}.append(suffix);
}

bool is_type_name(std::string_view name) {
  return !name.empty() && name[0] >= 'A' && name[0] <= 'Z' &&
         std::ranges::all_of(name, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
}

bool is_named_like_id(std::string_view name) {
  static const RE2 pattern{
      R"((?:(?:^|[^\pL])(?i:id|uu?id|guid|code|key|sku|isbn)|\p{Ll}(?:I[Dd]|UUID|Uuid|Code|Key))$)"};
  return RE2::PartialMatch(name, pattern);
}

std::string stem_of(std::string_view path) {
  static const RE2 extensions{R"((?i)(\.[a-z][a-z0-9]*)?(\.(gz|zst|xz|bz2|zip))?$)"};
  const Path whole = std::filesystem::absolute(path).lexically_normal();
  std::string stem = (whole.has_filename() ? whole : whole.parent_path()).filename().string();
  RE2::Replace(&stem, extensions, "");
  return stem;
}

std::string undated(std::string stem) {
  if (std::ranges::none_of(stem, is_digit)) return stem;
  // The longer forms go first, so that a number beside a date is not taken for a part of it.
  static const std::array<RE2, 4> patterns{
      RE2{R"(() ?\(\d+\)()$)"},
      RE2{date_pattern("[^a-z0-9]", R"({n}[-_. ]{n}[-_. ]{y}|[0-3]\d[0-3]\d{y}|)"
                                    "(?:{n}{_})?{month}{_}(?:{n}{_})?{y}")},
      RE2{date_pattern(R"(\D)", R"({y}[-_. ]{n}(?:[-_. ]{n})?|{y}[01]\d(?:[0-3]\d)?|)"
                                R"({y}{_}(?:{month}(?:{_}{n})?|[qw]{n})|1\d{{9}}(?:\d{{3}})?)")},
      RE2{date_pattern("[^a-z0-9]", R"((?:[01]\d[-_. ])?{y}|{n}{_}{month}|{month}{_}{n}|)"
                                    R"(\d\d[-_.:]\d\d[-_.:]\d\d|\d\d:\d\d|\d\d[01]\d[0-3]\d)")}};
  for (const RE2& pattern : patterns) {
    while (RE2::Replace(&stem, pattern, R"(\1 \2)")) {
    }
  }
  return stem;
}

std::string type_name_for(std::string_view stem) {
  std::string name;
  bool begins_a_word = true;
  for (const char c : mapped(stem, UTF8PROC_DECOMPOSE)) {
    if ((c & 0x80) != 0) continue;
    const bool fits = is_letter(c) || is_digit(c);
    if (fits) name += begins_a_word && c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
    begins_a_word = !fits;
  }
  return is_type_name(name) ? name : "Rows" + name;
}

}  // namespace omnigraph::importing
