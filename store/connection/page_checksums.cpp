#include "store/connection/page_checksums.hpp"

#include <sqlite3.h>

#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <new>
#include <string>

#include "store/base/bytes.hpp"

namespace omnigraph::store {
namespace {

constexpr int reserve_offset = 20;
constexpr int page_checks_request = 0x4F4D4E49;

/// SQLite allocates this, with the system's own file right after it.
struct CheckedFile : sqlite3_file {
  PageChecks checks;
  std::string stamped;

  sqlite3_file* inner() { return reinterpret_cast<sqlite3_file*>(this + 1); }
};

CheckedFile& checked(sqlite3_file* file) {
  return *static_cast<CheckedFile*>(file);
}

bool is_page(int size, sqlite3_int64 offset) {
  return size >= 512 && std::has_single_bit(static_cast<unsigned>(size)) && offset % size == 0;
}

std::uint64_t checksum_of(std::string_view page, sqlite3_int64 offset) {
  page.remove_suffix(page_checksum_bytes);
  auto seed = static_cast<std::uint64_t>(offset);
  if (offset == 0) {
    // Left out are the fields that a copy or a change of journal mode rewrites, and the format,
    // which is checked by itself.
    for (const auto& [begin, end] :
         {std::pair{0U, 18U}, {21U, 24U}, {28U, 40U}, {44U, 60U}, {64U, 92U}}) {
      seed = hash64(page.substr(begin, end - begin), seed);
    }
    page.remove_prefix(100);
  }
  // Four chains keep the multiplier busy. Each step is one-to-one, so no single change is lost.
  std::array<std::uint64_t, 4> lanes{seed, 1, 2, 3};
  for (; page.size() >= sizeof lanes; page.remove_prefix(sizeof lanes)) {
    std::array<std::uint64_t, 4> words{};
    std::memcpy(words.data(), page.data(), sizeof words);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i)
      lanes[i] = (std::rotl(lanes[i], 29) ^ le64toh(words[i])) * 0x9E3779B97F4A7C15;
  }
  std::uint64_t sum = hash64(page, 0);
  for (const std::uint64_t lane : lanes) sum = hash64("", sum ^ lane);
  return sum == 0 ? 1 : sum;
}

// Another process may rewrite the file with the room at any time, and none takes the room away.
bool has_room(CheckedFile& file) {
  char reserve = 0;
  if (!file.checks.reserved)
    file.inner()->pMethods->xRead(file.inner(), &reserve, 1, reserve_offset);
  return file.checks.reserved = file.checks.reserved || reserve == page_checksum_bytes;
}

int read_checked(sqlite3_file* base, void* buffer, int size, sqlite3_int64 offset) {
  CheckedFile& file = checked(base);
  const int result = file.inner()->pMethods->xRead(file.inner(), buffer, size, offset);
  if (result != SQLITE_OK || !is_page(size, offset)) return result;
  const std::string_view page{static_cast<char*>(buffer), static_cast<std::size_t>(size)};
  const std::size_t tail = page.size() - page_checksum_bytes;
  const std::uint64_t stored = ByteReader{page.substr(tail)}.fixed();
  const bool room = has_room(file);
  if (!room || stored == 0) ++file.checks.unchecked;
  // A first page that has its checksum and denies the room for it is damaged just there.
  const bool damaged =
      room ? stored != 0 && (stored != checksum_of(page, offset) ||
                             (offset == 0 && page[reserve_offset] != page_checksum_bytes))
           : offset == 0 && stored == checksum_of(page, offset);
  if (room) std::memset(static_cast<char*>(buffer) + tail, 0, page_checksum_bytes);
  if (damaged) ++file.checks.mismatches;
  return damaged && file.checks.enforced ? SQLITE_IOERR_DATA : SQLITE_OK;
}

int write_checked(sqlite3_file* base, const void* buffer, int size, sqlite3_int64 offset) {
  CheckedFile& file = checked(base);
  const std::string_view page{static_cast<const char*>(buffer), static_cast<std::size_t>(size)};
  if (is_page(size, offset) &&
      (offset == 0 ? page[reserve_offset] == page_checksum_bytes : has_room(file))) {
    try {
      file.stamped.assign(page, 0, page.size() - page_checksum_bytes);
      append_fixed(file.stamped, checksum_of(page, offset));
    } catch (const std::bad_alloc&) {
      return SQLITE_IOERR_NOMEM;
    }
    buffer = file.stamped.data();
  }
  return file.inner()->pMethods->xWrite(file.inner(), buffer, size, offset);
}

int control_checked(sqlite3_file* base, int request, void* argument) {
  CheckedFile& file = checked(base);
  if (request != page_checks_request)
    return file.inner()->pMethods->xFileControl(file.inner(), request, argument);
  *static_cast<PageChecks**>(argument) = &file.checks;
  return SQLITE_OK;
}

int close_checked(sqlite3_file* base) {
  CheckedFile& file = checked(base);
  const int result = file.inner()->pMethods->xClose(file.inner());
  std::destroy_at(&file.stamped);
  return result;
}

template <auto Method, class... Arguments>
auto passed_on(sqlite3_file* base, Arguments... arguments) {
  sqlite3_file* inner = checked(base).inner();
  return (inner->pMethods->*Method)(inner, arguments...);
}

// Version 2 has no memory mapping, which would bypass the check.
using Methods = sqlite3_io_methods;
constexpr Methods checked_methods{
    .iVersion = 2,
    .xClose = close_checked,
    .xRead = read_checked,
    .xWrite = write_checked,
    .xTruncate = passed_on<&Methods::xTruncate>,
    .xSync = passed_on<&Methods::xSync>,
    .xFileSize = passed_on<&Methods::xFileSize>,
    .xLock = passed_on<&Methods::xLock>,
    .xUnlock = passed_on<&Methods::xUnlock>,
    .xCheckReservedLock = passed_on<&Methods::xCheckReservedLock>,
    .xFileControl = control_checked,
    .xSectorSize = passed_on<&Methods::xSectorSize>,
    .xDeviceCharacteristics = passed_on<&Methods::xDeviceCharacteristics>,
    .xShmMap = passed_on<&Methods::xShmMap>,
    .xShmLock = passed_on<&Methods::xShmLock>,
    .xShmBarrier = passed_on<&Methods::xShmBarrier>,
    .xShmUnmap = passed_on<&Methods::xShmUnmap>};

sqlite3_vfs* system_vfs = nullptr;

int open_checked(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* base, int flags,
                 int* granted) {
  if ((flags & SQLITE_OPEN_MAIN_DB) == 0)
    return system_vfs->xOpen(system_vfs, name, base, flags, granted);
  auto* file = new (base) CheckedFile{};
  const int result = system_vfs->xOpen(system_vfs, name, file->inner(), flags, granted);
  if (result == SQLITE_OK) file->pMethods = &checked_methods;
  return result;
}

}  // namespace

const char* checksum_vfs() {
  static sqlite3_vfs vfs = [] {
    system_vfs = sqlite3_vfs_find(nullptr);
    sqlite3_vfs copy = *system_vfs;
    copy.zName = "omnigraph-checksums";
    copy.szOsFile += sizeof(CheckedFile);
    copy.xOpen = open_checked;
    return copy;
  }();
  [[maybe_unused]] static const int registered = sqlite3_vfs_register(&vfs, 0);
  return vfs.zName;
}

PageChecks& page_checks(Database& db) {
  PageChecks* checks = nullptr;
  db.check(
      sqlite3_file_control(db.handle(), "main", page_checks_request, static_cast<void*>(&checks)));
  return *checks;
}

MismatchCount::MismatchCount(Database& db) : db_{db}, checks_{page_checks(db)} {
  checks_.enforced = false;
  checks_.mismatches = 0;
}

MismatchCount::~MismatchCount() {
  checks_.enforced = true;
  // No later read may find a damaged page in the cache.
  sqlite3_db_release_memory(db_.handle());
}

}  // namespace omnigraph::store
