#include "lib/import/plan/names.hpp"

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <map>

#include "lib/import/read/cell.hpp"
#include "lib/schema/types.hpp"
#include "lib/text/strings.hpp"
#include "store/base/file.hpp"

namespace omnigraph::importing {
namespace {

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

}  // namespace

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
  static const locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const std::string text = lowered(tidy_name(name));
  std::string folded;
  for (std::size_t at = 0; at < text.size();) {
    auto code = static_cast<wint_t>(static_cast<unsigned char>(text[at++]));
    if (code < 0x80 || unicode == nullptr) {
      folded += static_cast<char>(code);
      continue;
    }
    code &= code < 0xE0 ? 0x1FU : 0x0FU;
    for (; at < text.size() && is_continuation(text[at]); ++at)
      code = code << 6 | static_cast<wint_t>(text[at] & 0x3F);
    // The result is only compared, so it need not be UTF-8.
    folded += '\n' + std::to_string(::towlower_l(code, unicode)) + '\n';
  }
  return folded;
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

std::optional<std::string> type_name_for(std::string_view path) {
  Path file = Path{path}.filename();
  if (lowered(file.extension().string()) == ".gz") file = file.stem();
  std::string stem = file.stem().string();
  std::erase_if(stem, [](char byte) { return (byte & 0x80) != 0; });
  const bool has_number = std::ranges::any_of(stem, is_digit);
  std::string name;
  for (std::size_t at = 0, end = 0; at < stem.size(); at = end + 1) {
    for (end = at; end < stem.size() && is_letter(stem[end]);) ++end;
    std::string word = stem.substr(at, end - at);
    // The T and Z of a time, the v of a version and the month of a date belong to their numbers.
    const bool by_digit = (at > 0 && is_digit(stem[at - 1])) || is_digit(stem[end]);
    if (word.empty() || (word.size() == 1 && by_digit && at > 0) ||
        (has_number && month_named(word) != 0)) {
      continue;
    }
    if (word[0] >= 'a') word[0] = static_cast<char>(word[0] - 'a' + 'A');
    name += word;
  }
  return name.empty() ? std::nullopt : std::optional{name};
}

}  // namespace omnigraph::importing
