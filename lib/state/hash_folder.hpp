#pragma once

#include "omnigraph/file.hpp"

namespace omnigraph {

/// Where `import` and `load` keep the hashes of their last rows, with the ids of the entities.
[[nodiscard]] inline Path folder_of_hashes(const Path& store) {
  return with_suffix(std::filesystem::weakly_canonical(store), ".hashes");
}

/// For whoever promises that an entity's bytes are gone.
inline void remove_row_hashes(const Path& store) {
  std::filesystem::remove_all(folder_of_hashes(store));
}

}  // namespace omnigraph
