#include "lib/import/read/column_names.hpp"

#include <utf8proc.h>

#include <map>
#include <memory>

#include "lib/import/read/cell.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph::importing {
namespace {

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                 std::ssize(text), &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owned{bytes, std::free};
  return size < 0 ? std::string{text} : std::string{bytes, bytes + size};
}

}  // namespace

std::string composed(std::string_view text) {
  return mapped(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
}

std::string decomposed(std::string_view text) {
  return mapped(text, UTF8PROC_DECOMPOSE);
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

std::set<std::string> folded_names(const std::vector<std::string>& names) {
  std::set<std::string> folded;
  for (const std::string& name : names) folded.insert(folded_name(name));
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

}  // namespace omnigraph::importing
