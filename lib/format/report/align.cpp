#include "lib/format/report/align.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "lib/format/width.hpp"

namespace omnigraph {
namespace {

using Slices = std::vector<std::string_view>;

constexpr std::size_t most_edited_items = 200;
constexpr std::size_t longest_word = 32;
constexpr std::size_t shortest_anchor = 4;

// Scripts with wide letters put no blanks between words, so there each letter stands alone.
bool is_word_character(Character character) {
  const utf8proc_category_t category = utf8proc_category(character.code);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO &&
         utf8proc_charwidth(character.code) < 2;
}

bool is_accent(Character character) {
  return utf8proc_category(character.code) == UTF8PROC_CATEGORY_MN;
}

Slices words_of(std::string_view text) {
  Slices words;
  while (!text.empty()) {
    const Character first = first_character(text);
    std::size_t end = first.bytes;
    while (end < text.size() && end < longest_word) {
      const Character next = first_character(text.substr(end));
      if (!is_accent(next) && !(is_word_character(first) && is_word_character(next))) break;
      end += next.bytes;
    }
    words.push_back(text.substr(0, end));
    text.remove_prefix(end);
  }
  return words;
}

// Myers' greedy search. After `step` removals and additions, of which `removed` are removals, a
// path has used `reach[step][removed]` items of `before`. Empty if that takes too many steps.
std::vector<Edit> shortest_edits(std::span<const std::string_view> before,
                                 std::span<const std::string_view> after) {
  std::vector<std::vector<std::size_t>> reach;
  const auto ends_in_removal = [&](std::size_t step, std::size_t removed) {
    return removed == step ||
           (removed > 0 && reach[step - 1][removed - 1] >= reach[step - 1][removed]);
  };
  const auto edits_to = [&](std::size_t step, std::size_t removed) {
    std::vector<Edit> edits;
    for (; step > 0; --step) {
      const std::size_t removal = ends_in_removal(step, removed) ? 1 : 0;
      removed -= removal;
      const std::size_t old = reach[step - 1][removed];
      const std::size_t now = old + (step - 1) - 2 * removed;
      if (edits.empty() || edits.back().old_begin != old + removal)
        edits.push_back({0, old + removal, 0, now + 1 - removal});
      edits.back().old_begin = old;
      edits.back().new_begin = now;
    }
    std::ranges::reverse(edits);
    return edits;
  };
  for (std::size_t step = 0; step <= most_edited_items; ++step) {
    reach.emplace_back(step + 1);
    for (std::size_t removed = 0; removed <= step; ++removed) {
      std::size_t old = step == 0                        ? 0
                        : ends_in_removal(step, removed) ? reach[step - 1][removed - 1] + 1
                                                         : reach[step - 1][removed];
      std::size_t now = old + step - 2 * removed;
      for (; old < before.size() && now < after.size() && before[old] == after[now]; ++old) ++now;
      reach[step][removed] = old;
      if (old == before.size() && now == after.size()) return edits_to(step, removed);
    }
  }
  return {};
}

}  // namespace

std::vector<Edit> list_edits(std::span<const std::string_view> before,
                             std::span<const std::string_view> after) {
  Edit whole{0, before.size(), 0, after.size()};
  const auto both_remain = [&] {
    return whole.old_begin < whole.old_end && whole.new_begin < whole.new_end;
  };
  for (; both_remain() && before[whole.old_begin] == after[whole.new_begin]; ++whole.old_begin)
    ++whole.new_begin;
  for (; both_remain() && before[whole.old_end - 1] == after[whole.new_end - 1]; --whole.old_end)
    --whole.new_end;
  const auto old = before.subspan(whole.old_begin, whole.old_end - whole.old_begin);
  const auto now = after.subspan(whole.new_begin, whole.new_end - whole.new_begin);
  if (old.empty() && now.empty()) return {};
  std::vector<Edit> edits = both_remain() ? shortest_edits(old, now) : std::vector<Edit>{};
  if (edits.empty()) return {whole};
  const std::size_t start = whole.old_begin;
  for (Edit& edit : edits) {
    edit = {start + edit.old_begin, start + edit.old_end, start + edit.new_begin,
            start + edit.new_end};
  }
  return edits;
}

std::vector<Edit> word_edits(std::string_view before, std::string_view after) {
  const Slices old = words_of(before);
  const Slices now = words_of(after);
  const auto offset = [](std::string_view text, const Slices& words, std::size_t index) {
    return index < words.size() ? static_cast<std::size_t>(words[index].data() - text.data())
                                : text.size();
  };
  std::vector<Edit> edits;
  for (const Edit& edit : list_edits(old, now)) {
    const std::size_t begin = offset(before, old, edit.old_begin);
    if (edits.empty() || begin >= edits.back().old_end + shortest_anchor)
      edits.push_back({begin, 0, offset(after, now, edit.new_begin), 0});
    edits.back().old_end = offset(before, old, edit.old_end);
    edits.back().new_end = offset(after, now, edit.new_end);
  }
  return edits;
}

}  // namespace omnigraph
