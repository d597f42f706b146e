#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"

namespace omnigraph::rewriting {

/// An empty private file in $TMPDIR, which has a name for just as long as SQLite needs one to open
/// it. After that it goes when it is closed, however the process ends.
class ScratchPath {
 public:
  ScratchPath() : path_{(std::filesystem::temp_directory_path() / "omnigraph-XXXXXX").string()} {
    const int descriptor = ::mkstemp(path_.data());
    if (descriptor < 0) throw io_error("create", "a temporary file");
    ::close(descriptor);
  }
  ScratchPath(const ScratchPath&) = delete;
  ScratchPath& operator=(const ScratchPath&) = delete;
  ~ScratchPath() { ::unlink(path_.c_str()); }

  [[nodiscard]] Path path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace omnigraph::rewriting
