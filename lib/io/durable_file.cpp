#include "lib/io/durable_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "omnigraph/error.hpp"
#include "store/connection/sqlite.hpp"

namespace omnigraph {
namespace {

namespace fs = std::filesystem;

// A database's own name, and those of its side files.
constexpr std::array<std::string_view, 5> database_suffixes{"", "-wal", "-shm", "-journal",
                                                            ".lock"};

std::string named(const Path& path) {
  return "'" + path.string() + "'";
}

File take_lock(const Path& path, std::chrono::milliseconds patience) {
  auto lock = lock_beside(path, patience);
  if (!lock) {
    throw Error{ErrorKind::busy, fmt::format("{} is in use by another process", named(path)),
                "try again when that run has ended"};
  }
  return std::move(*lock);
}

File create_temporary(const Path& temporary, const Path& destination, mode_t mode,
                      DurableFile::Replaces replaces) {
  if (replaces == DurableFile::Replaces::no_database) refuse_database(destination);
  ::unlink(temporary.c_str());
  struct stat old{};
  const bool replacing = ::stat(destination.c_str(), &old) == 0;
  File file{temporary, O_WRONLY | O_CREAT | O_EXCL, replacing ? mode_t{0600} : mode};
  if (replacing && ::fchmod(file.descriptor(), old.st_mode & 07777) != 0) {
    const Error error = io_error("set the mode of", named(temporary));
    ::unlink(temporary.c_str());
    throw Error{error};
  }
  return file;
}

void sync_directory(const Path& folder) {
  File{folder, O_RDONLY | O_DIRECTORY}.sync();
}

}  // namespace

Path real_path(Path path) {
  // weakly_canonical stops at a link whose target does not exist yet.
  for (int links = 0; links < 40 && fs::is_symlink(path); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return fs::weakly_canonical(fs::absolute(path));
}

Path resolve_destination(const Path& path) {
  if (path.empty()) throw Error{ErrorKind::bad_request, "the path is empty", "name a file"};
  // Ask the kernel first, since a link such as /dev/stdout leads to no real path.
  if (!path.has_filename() || (fs::exists(path) && !fs::is_regular_file(path))) {
    throw Error{ErrorKind::bad_request, fmt::format("{} is not a regular file", named(path)),
                "name a file that can be replaced by renaming"};
  }
  Path resolved = real_path(path);
  if (!fs::is_directory(resolved.parent_path())) {
    throw Error{ErrorKind::bad_request,
                fmt::format("directory {} does not exist", named(resolved.parent_path())),
                "create it first"};
  }
  return resolved;
}

void refuse_overlap(const Path& destination, const Path& owner, std::string_view owner_role) {
  const Path target = resolve_destination(destination);
  const Path base = real_path(owner);
  for (const std::string_view suffix : database_suffixes) {
    const Path taken = with_suffix(base, suffix);
    std::error_code missing;
    if (target != taken && !fs::equivalent(target, taken, missing)) continue;
    throw Error{ErrorKind::bad_request,
                fmt::format("{} is {}{}", named(destination),
                            suffix.empty() ? "" : "a side file of ", owner_role),
                "choose another path"};
  }
}

void refuse_database(const Path& destination) {
  const std::string name = real_path(destination);
  for (const std::string_view suffix : database_suffixes) {
    if (!name.ends_with(suffix) ||
        !store::is_sqlite_database(name.substr(0, name.size() - suffix.size())))
      continue;
    throw Error{ErrorKind::bad_request,
                fmt::format("{} is {}a store or another SQLite database", named(destination),
                            suffix.empty() ? "" : "a side file of "),
                "choose another path"};
  }
}

mode_t mode_like(const Path& source) {
  struct stat status{};
  const int result =
      source == "-" ? ::fstat(STDIN_FILENO, &status) : ::stat(source.c_str(), &status);
  if (result != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) return open_file_mode;
  return (status.st_mode & open_file_mode) | S_IRUSR | S_IWUSR;
}

LockedPath::LockedPath(const Path& path, std::chrono::milliseconds patience)
    : path_{resolve_destination(path)}, lock_{take_lock(path_, patience)} {}

void LockedPath::renew() {
  if (!in_place()) *this = LockedPath{path_, {}};
}

Path DurableFile::temporary_for(const Path& destination) {
  return destination.parent_path() /
         fmt::format(".{}.omnigraph-tmp", destination.filename().string());
}

DurableFile::DurableFile(Path destination, mode_t mode, Replaces replaces)
    : destination_{std::move(destination)},
      temporary_{temporary_for(destination_)},
      file_{create_temporary(temporary_, destination_, mode, replaces)},
      out_{[this](std::string_view bytes) { write(bytes); }, Output::Pace::overlapped} {}

DurableFile::~DurableFile() {
  if (!renamed_) ::unlink(temporary_.c_str());
}

void DurableFile::write(std::string_view bytes) {
  file_.write(bytes);
  // Keeps the disk busy while the rest is formatted.
  unhinted_bytes_ += bytes.size();
  if (unhinted_bytes_ < std::size_t{8} << 20) return;
  file_.start_writeback();
  unhinted_bytes_ = 0;
}

void DurableFile::install() {
  out_.flush();
  // Sync first: a crash after the rename must not leave a name on missing data.
  file_.sync();
  if (::rename(temporary_.c_str(), destination_.c_str()) != 0) {
    throw io_error("replace", named(destination_));
  }
  renamed_ = true;
  sync_directory(destination_.parent_path());

  if (!file_.is_at(destination_)) {
    throw Error{ErrorKind::internal,
                fmt::format("{} was replaced while it was being installed", named(destination_)),
                "make sure that nothing else writes it, and run the command again"};
  }
}

void install_file(const Path& destination, std::string_view contents, mode_t mode) {
  DurableFile file{destination, mode};
  file.out() << contents;
  file.install();
}

void make_directories(const Path& folder, mode_t file_mode) {
  const Path path = fs::absolute(folder);
  if (fs::is_directory(path)) return;
  make_directories(path.parent_path(), file_mode);
  // Whoever may read the files may enter the folder.
  const mode_t mode = file_mode | (file_mode & 0444U) >> 2U;
  if (::mkdir(path.c_str(), mode) != 0 && (errno != EEXIST || !fs::is_directory(path))) {
    throw io_error("create directory", named(path));
  }
  sync_directory(path.parent_path());
}

}  // namespace omnigraph
