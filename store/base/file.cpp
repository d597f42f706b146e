#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <thread>
#include <utility>

#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"
#include "store/base/temporary_folder.hpp"

namespace omnigraph {
namespace {

// Whether a read or write that has just failed should be tried again. An inherited descriptor may
// be non-blocking, and its mode is shared with other processes, so this waits in its place.
bool ready_again(int descriptor, short event) {
  pollfd wanted{descriptor, event, 0};
  return (errno == EAGAIN && ::poll(&wanted, 1, -1) > 0) || errno == EINTR;
}

}  // namespace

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

Path temporary_folder() {
  std::error_code fault;
  Path folder = std::filesystem::temp_directory_path(fault);
  if (!fault) return folder;
  const char* named = std::getenv("TMPDIR");
  throw Error{ErrorKind::internal,
              fmt::format("cannot make a temporary file in '{}' ($TMPDIR): {}",
                          named != nullptr ? named : "/tmp", fault.message()),
              "set $TMPDIR to a directory that exists"};
}

File File::scratch() {
  const Path folder = temporary_folder();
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
    } else if (!ready_again(descriptor_, POLLIN)) {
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
    } else if (!ready_again(descriptor_, POLLOUT)) {
      throw io_error("write", name_);
    }
  }
}

void File::rewind() const {
  if (::lseek(descriptor_, 0, SEEK_SET) != 0) throw io_error("rewind", name_);
}

void File::sync() const {
  if (::fsync(descriptor_) == 0) return;
  // A file system that cannot sync a directory, as some network ones cannot, offers nothing better.
  if (errno != EINVAL || is_regular()) throw io_error("sync", name_);
}

void File::start_writeback() const {
  ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool File::is_regular() const {
  struct stat status{};
  return ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
}

bool File::is_at(const Path& path) const {
  struct stat ours{};
  struct stat there{};
  return ::fstat(descriptor_, &ours) == 0 && ::stat(path.c_str(), &there) == 0 &&
         ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;
}

bool File::lock(std::chrono::milliseconds patience) const {
  using namespace std::chrono_literals;
  const auto began = std::chrono::steady_clock::now();
  // flock has no timeout of its own, and a library may not borrow SIGALRM.
  for (auto pause = 100us; ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0;
       pause = std::min(pause * 2, 4000us)) {
    if (errno != EWOULDBLOCK && errno != EINTR) throw io_error("lock", name_);
    // In milliseconds, since a long patience would overflow the clock's unit.
    const auto waited = std::chrono::steady_clock::now() - began;
    if (std::chrono::floor<std::chrono::milliseconds>(waited) >= patience) return false;
    activity::throw_if_interrupted();
    std::this_thread::sleep_for(pause);
  }
  return true;
}

Path with_suffix(Path path, std::string_view suffix) {
  return path += suffix;
}

std::optional<File> lock_beside(const Path& path, std::chrono::milliseconds patience) {
  // NFS locks only what is open for writing. Elsewhere reading is enough, so a lock file that
  // another user made still serves.
  const Path name = with_suffix(path, ".lock");
  const bool foreign =
      ::faccessat(AT_FDCWD, name.c_str(), W_OK, AT_EACCESS) != 0 && errno != ENOENT;
  File file{name, (foreign ? O_RDONLY : O_RDWR) | O_CREAT};
  if (!file.lock(patience)) return std::nullopt;
  // A lock on a file that its last holder removed keeps nobody out.
  if (!file.is_at(name)) return lock_beside(path, patience);
  return file;
}

}  // namespace omnigraph
