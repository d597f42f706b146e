#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "omnigraph/error.hpp"
#include "store/base/temporary_folder.hpp"

namespace omnigraph::rewriting {

/// An empty private file in $TMPDIR, which has a name for just as long as SQLite needs one to open
/// it. After that it goes when it is closed, however the process ends.
class ScratchPath {
 public:
  ScratchPath() : path_{temporary_folder() / "omnigraph-XXXXXX"} {
    const int descriptor = ::mkstemp(path_.data());
    if (descriptor < 0) throw io_error("create", "a temporary file in $TMPDIR");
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
