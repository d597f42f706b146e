#include "store/base/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <thread>
#include <utility>

#include "store/base/activity.hpp"
#include "store/base/error.hpp"

namespace omnigraph {

File::File(std::string name, int descriptor) : name_{std::move(name)}, descriptor_{descriptor} {
  if (descriptor_ >= 0) return;
  activity::throw_if_interrupted();
  throw io_error("open", name_);
}

File::File(const Path& path, int flags, mode_t mode)
    : File{"'" + path.string() + "'", ::open(path.c_str(), flags | O_CLOEXEC, mode)} {}

File File::duplicate(int descriptor, std::string name) {
  return {std::move(name), ::fcntl(descriptor, F_DUPFD_CLOEXEC, 3)};
}

File File::scratch() {
  const Path folder = std::filesystem::temp_directory_path();
  std::string name = folder / "omnigraph.XXXXXX";
  File file{"a temporary file in '" + folder.string() + "' ($TMPDIR)",
            ::mkostemp(name.data(), O_CLOEXEC)};
  ::unlink(name.c_str());
  return file;
}

File::File(File&& other) noexcept
    : name_{std::move(other.name_)}, descriptor_{std::exchange(other.descriptor_, -1)} {}

File& File::operator=(File&& other) noexcept {
  std::swap(name_, other.name_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) throw io_error("examine", name_);
  return static_cast<std::uint64_t>(status.st_size);
}

std::size_t File::read(std::span<char> buffer, std::optional<std::uint64_t> offset) const {
  std::size_t done = 0;
  while (done < buffer.size()) {
    activity::throw_if_interrupted();
    const auto rest = buffer.subspan(done);
    const ssize_t count =
        offset ? ::pread(descriptor_, rest.data(), rest.size(), static_cast<off_t>(*offset + done))
               : ::read(descriptor_, rest.data(), rest.size());
    if (count == 0) break;
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      throw io_error("read", name_);
    }
  }
  return done;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    activity::throw_if_interrupted();
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EPIPE) {
      throw ClosedPipe{};
    } else if (errno != EINTR) {
      throw io_error("write", name_);
    }
  }
}

void File::rewind() const {
  if (::lseek(descriptor_, 0, SEEK_SET) != 0) throw io_error("rewind", name_);
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) throw io_error("sync", name_);
}

void File::start_writeback() const {
  ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool File::is_regular() const {
  struct stat status{};
  return ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
}

bool File::lock(std::chrono::milliseconds patience) const {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // flock has no timeout of its own, and a library may not borrow SIGALRM.
  for (auto pause = 100us; ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0;
       pause = std::min(pause * 2, 4000us)) {
    if (errno != EWOULDBLOCK && errno != EINTR) throw io_error("lock", name_);
    if (std::chrono::steady_clock::now() >= deadline) return false;
    activity::throw_if_interrupted();
    std::this_thread::sleep_for(pause);
  }
  return true;
}

Path with_suffix(Path path, std::string_view suffix) {
  return path += suffix;
}

std::optional<File> lock_beside(const Path& path, std::chrono::milliseconds patience) {
  // Reading is enough for flock, so a lock file that another user made still serves.
  File file{with_suffix(path, ".lock"), O_RDONLY | O_CREAT};
  if (!file.lock(patience)) return std::nullopt;
  return file;
}

}  // namespace omnigraph
