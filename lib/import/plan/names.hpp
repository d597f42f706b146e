#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The names of columns and types, from what files call them.
namespace omnigraph::importing {

/// `raw` as a property may be named: trimmed, on one line, and not too long. It may be empty.
[[nodiscard]] std::string tidy_name(std::string_view raw);

/// Equal for two names that differ only in case, or in what `tidy_name` takes away.
[[nodiscard]] std::string folded_name(std::string_view name);

/// For each of `names`, its place among `others`: that of the same name, or else of the only one
/// left that is equal when folded. No place is given twice.
[[nodiscard]] std::vector<std::optional<std::size_t>> pair_names(
    const std::vector<std::string>& names, const std::vector<std::string>& others);

/// `name` with `suffix`, shortened first if there would be no room for that.
[[nodiscard]] std::string suffixed_name(std::string_view name, std::string_view suffix);

[[nodiscard]] bool is_type_name(std::string_view name);

/// `Airports` for `dumps/airports-2026-03-01.csv.gz`; absent if no word is left.
[[nodiscard]] std::optional<std::string> type_name_for(std::string_view path);

}  // namespace omnigraph::importing
