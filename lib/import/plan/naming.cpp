#include "lib/import/plan/naming.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "lib/import/read/cell.hpp"
#include "omnigraph/file.hpp"

namespace omnigraph::importing {
namespace {

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

}  // namespace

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

std::string type_name_for(std::string_view stem) {
  std::string name;
  bool begins_a_word = true;
  for (const char c : decomposed(stem)) {
    if ((c & 0x80) != 0) continue;
    const bool fits = is_letter(c) || is_digit(c);
    if (fits) name += begins_a_word && c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
    begins_a_word = !fits;
  }
  return is_type_name(name) ? name : "Rows" + name;
}

}  // namespace omnigraph::importing
