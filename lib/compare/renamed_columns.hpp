#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/import/survey.hpp"

namespace omnigraph::comparing {

/// From the older file's names to the newer's, for a surveyed table whose two parts they are. A
/// column that goes and one that comes are the same if they agree in nine of ten shared rows. Rows
/// are paired by `key`, or else by the columns that both files have, or else by their order.
[[nodiscard]] std::map<std::string, std::string> renamed_columns(
    const importing::SurveyedTable& table, const std::vector<std::string>& key);

}  // namespace omnigraph::comparing
