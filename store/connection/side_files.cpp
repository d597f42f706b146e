#include "store/connection/side_files.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <map>
#include <mutex>

#include "omnigraph/error.hpp"

namespace omnigraph::store {

std::shared_ptr<SideFiles> SideFiles::of(const Path& store) {
  static std::mutex mutex;
  static std::map<FileId, std::weak_ptr<SideFiles>> by_store;
  auto files = std::make_shared<SideFiles>(store);
  const std::scoped_lock lock{mutex};
  std::erase_if(by_store, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<SideFiles>& known = by_store[files->id_of("")];
  // A store that is not in WAL mode yet has none.
  if (auto shared = known.lock(); shared && shared->shm_) {
    if (!shared->replaced()) return shared;
    throw Error{ErrorKind::busy, "the store's -wal or -shm file was replaced while it was open",
                "try again; never remove them while the store is in use"};
  }
  files->wal_ = files->id_of("-wal");
  files->shm_ = files->id_of("-shm");
  known = files;
  return files;
}

SideFiles::FileId SideFiles::id_of(std::string_view suffix) const {
  struct stat status{};
  if (::stat(with_suffix(store_, suffix).c_str(), &status) != 0) return std::nullopt;
  return std::pair{status.st_dev, status.st_ino};
}

bool SideFiles::replaced() const {
  return shm_ && (id_of("-wal") != wal_ || id_of("-shm") != shm_);
}

bool SideFiles::log_has_frames() const {
  struct stat status{};
  return ::stat(with_suffix(store_, "-wal").c_str(), &status) == 0 && status.st_size > 0 &&
         FileId{{status.st_dev, status.st_ino}} == wal_;
}

void require_local_disk(const Path& path) {
  constexpr std::uint32_t cifs = 0xFF534D42;
  constexpr std::uint32_t smb2 = 0xFE534D42;
  struct statfs system{};
  if (::statfs(path.c_str(), &system) != 0) return;
  const auto kind = static_cast<std::uint32_t>(system.f_type);
  if (kind != NFS_SUPER_MAGIC && kind != SMB_SUPER_MAGIC && kind != cifs && kind != smb2) return;
  throw Error{
      ErrorKind::bad_request,
      fmt::format("'{}' is on {}, and a store needs a local disk", path.string(),
                  kind == NFS_SUPER_MAGIC ? "NFS" : "an SMB share"),
      "keep the store on a local disk, and share it with 'omnigraph serve' or 'omnigraph backup'"};
}

}  // namespace omnigraph::store
