#pragma once

#include "lib/import/read/dump.hpp"

namespace omnigraph::importing {

// The readers tell an export's header by themselves.
inline bool begins_as_export(const Source&, const Type&) {
  return false;
}
inline bool begins_with_header(const Source&, std::string_view) {
  return false;
}

}  // namespace omnigraph::importing
