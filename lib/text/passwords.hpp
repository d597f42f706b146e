#pragma once

#include <string>

namespace omnigraph {

/// `text` with `***` for the password of each URL, and of each `password=` of a connection string.
[[nodiscard]] std::string without_passwords(std::string text);

}  // namespace omnigraph
