#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"
#include "store/base/temporary_folder.hpp"

namespace omnigraph {

/// A private folder in $TMPDIR, which goes with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = temporary_folder() / "omnigraph-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw io_error("make", name);
    path_ = std::filesystem::absolute(name);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace omnigraph
