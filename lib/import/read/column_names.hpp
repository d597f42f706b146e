#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// The names of columns, from what files call them.
namespace omnigraph::importing {

/// `text` in Unicode's composed form, in its decomposed form, and composed without its case.
[[nodiscard]] std::string composed(std::string_view text);
[[nodiscard]] std::string decomposed(std::string_view text);
[[nodiscard]] std::string case_folded(std::string_view text);

/// `raw` as a property may be named: trimmed, on one line, and not too long. It may be empty.
[[nodiscard]] std::string tidy_name(std::string_view raw);

/// Equal for two names that differ only in case, or in what `tidy_name` takes away.
[[nodiscard]] std::string folded_name(std::string_view name);
[[nodiscard]] std::set<std::string> folded_names(const std::vector<std::string>& names);

/// For each of `names`, its place among `others`: that of the same name, or else of the only one
/// left that is equal when folded. No place is given twice.
[[nodiscard]] std::vector<std::optional<std::size_t>> pair_names(
    const std::vector<std::string>& names, const std::vector<std::string>& others);

/// `name` with `suffix`, shortened first if there would be no room for that.
[[nodiscard]] std::string suffixed_name(std::string_view name, std::string_view suffix);

}  // namespace omnigraph::importing
