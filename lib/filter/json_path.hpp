#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// Places inside a value. All JSON here is canonical, so it has no blanks.
namespace omnigraph {

/// Keys of objects. In an array, a key of digits is a position from 0.
using JsonPath = std::vector<std::string>;

/// Visits the items of an array, whose `key` is empty, or the members of an object, whose `key` is
/// a JSON string. It stops, and returns true, once `visit` does.
bool any_member(std::string_view json,
                const std::function<bool(std::string_view key, std::string_view value)>& visit);

/// What `json` has at `path`; empty if that is null or is not there.
[[nodiscard]] std::string_view value_at(std::string_view json, const JsonPath& path);

/// `json` without the member at `path`. An item of an array becomes null, so the others stay put.
[[nodiscard]] std::string without(std::string_view json, const JsonPath& path);

}  // namespace omnigraph
