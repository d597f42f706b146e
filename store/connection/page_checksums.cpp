#include "store/connection/page_checksums.hpp"

#include <sqlite3.h>

#include <array>
#include <bit>
#include <cstring>
#include <new>
#include <string>

#include "store/base/bytes.hpp"

namespace omnigraph::store {
namespace {

// Places in SQLite's header.
constexpr int page_size_offset = 16;
constexpr int reserve_offset = 20;
constexpr int schema_format_offset = 47;
constexpr int header_bytes = 100;

constexpr int page_checks_request = 0x4F4D4E49;

/// SQLite allocates this, with the system's own file right after it.
struct CheckedFile : sqlite3_file {
  PageChecks checks;
  std::size_t page_size = 0;
  std::string page;
  CheckedFile* main = nullptr;  ///< Set if this is a WAL.

  sqlite3_file* inner() { return reinterpret_cast<sqlite3_file*>(this + 1); }
  int read(void* buffer, std::size_t size, sqlite3_int64 offset) {
    return inner()->pMethods->xRead(inner(), buffer, static_cast<int>(size), offset);
  }
  void learn_layout(std::string_view header) {
    const std::uint64_t size = ByteReader{header.substr(page_size_offset)}.fixed(2);
    page_size = size == 1 ? 65'536 : size;
    checks.reserved = header[reserve_offset] == page_checksum_bytes;
  }
};

CheckedFile& checked(sqlite3_file* file) {
  return *static_cast<CheckedFile*>(file);
}

// Such a page begins with the number of the next one, and with how many free pages it lists. A
// page of a table begins with its kind, which is not 0, and the rest of a long value with a page's
// number and then with text or compressed bytes.
bool lists_free_pages(std::string_view page) {
  return page[0] == 0 && ByteReader{page.substr(4)}.fixed(4) <= page.size() / 4 - 4;
}

void blank_checksum(char* page, std::size_t size) {
  std::memset(page + size - page_checksum_bytes, 0, page_checksum_bytes);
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
    page.remove_prefix(header_bytes);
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

// Another process may rewrite the file with the room at any time.
bool has_room(CheckedFile& file) {
  if (std::array<char, header_bytes> header{};
      !file.checks.reserved && file.read(header.data(), header.size(), 0) == SQLITE_OK) {
    file.learn_layout({header.data(), header.size()});
  }
  return file.checks.reserved;
}

int read_page(CheckedFile& file, char* buffer, std::size_t size, sqlite3_int64 offset) {
  if (const int result = file.read(buffer, size, offset); result != SQLITE_OK) return result;
  const std::string_view page{buffer, size};
  if (offset == 0) file.learn_layout(page);
  if (size != file.page_size) return SQLITE_OK;  // SQLite reads it again with the right size.
  PageChecks& checks = file.checks;
  const std::uint64_t stored = ByteReader{page.substr(size - page_checksum_bytes)}.fixed();
  if (!checks.reserved) {
    // A first page that has its checksum and denies the room for it is damaged just there.
    return offset == 0 && stored == checksum_of(page, offset) ? SQLITE_IOERR_DATA : SQLITE_OK;
  }
  const bool differs = stored != 0 && stored != checksum_of(page, offset);
  blank_checksum(buffer, size);
  if (stored == 0) ++checks.unchecked;
  if (offset == 0) checks.first_page_differs = differs;
  if (!differs) return SQLITE_OK;
  // Under a schema format below 4 SQLite ignores DESC in a key, and its own checks do not notice.
  const bool refused =
      offset == 0 ? page[schema_format_offset] != 4
                  : checks.refusing == Refusing::all ||
                        (checks.refusing == Refusing::all_but_free_list && !lists_free_pages(page));
  if (!refused) ++checks.mismatches;
  return refused ? SQLITE_IOERR_DATA : SQLITE_OK;
}

int read_checked(sqlite3_file* base, void* buffer, int bytes, sqlite3_int64 offset) {
  CheckedFile& file = checked(base);
  const auto size = static_cast<std::size_t>(bytes);
  if (offset == 0 && size > header_bytes)
    return read_page(file, static_cast<char*>(buffer), size, offset);
  if (offset < header_bytes || !has_room(file) || size > file.page_size)
    return file.read(buffer, size, offset);
  if (size == file.page_size) return read_page(file, static_cast<char*>(buffer), size, offset);
  // From 3.45 on, SQLite asks for just that part of a page which a long value fills.
  try {
    file.page.resize(file.page_size);
  } catch (const std::bad_alloc&) {
    return SQLITE_IOERR_NOMEM;
  }
  const std::size_t within = static_cast<std::size_t>(offset) % file.page_size;
  const int result = read_page(file, file.page.data(), file.page_size,
                               offset - static_cast<sqlite3_int64>(within));
  file.page.copy(static_cast<char*>(buffer), size, within);
  return result;
}

// SQLite writes only whole pages to a main file.
int write_checked(sqlite3_file* base, const void* buffer, int size, sqlite3_int64 offset) {
  CheckedFile& file = checked(base);
  const std::string_view page{static_cast<const char*>(buffer), static_cast<std::size_t>(size)};
  if (offset == 0) {
    file.learn_layout(page);
    file.checks.first_page_differs = false;
  }
  if (offset == 0 ? file.checks.reserved : has_room(file)) {
    try {
      file.page.assign(page, 0, page.size() - page_checksum_bytes);
      append_fixed(file.page, checksum_of(page, offset));
    } catch (const std::bad_alloc&) {
      return SQLITE_IOERR_NOMEM;
    }
    buffer = file.page.data();
  }
  return file.inner()->pMethods->xWrite(file.inner(), buffer, size, offset);
}

// A page of the free list that another program put into the WAL has an old checksum. It must lose
// that before it becomes a page of ours, which that program's checkpoint would copy as it is.
int read_wal(sqlite3_file* base, void* buffer, int bytes, sqlite3_int64 offset) {
  CheckedFile& file = checked(base);
  const auto size = static_cast<std::size_t>(bytes);
  const int result = file.read(buffer, size, offset);
  char* page = static_cast<char*>(buffer);
  if (size == file.main->page_size && file.main->checks.reserved && lists_free_pages({page, size}))
    blank_checksum(page, size);
  return result;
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
  std::destroy_at(&file.page);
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

constexpr Methods wal_methods = [] {
  Methods methods = checked_methods;
  methods.xRead = read_wal;
  methods.xWrite = passed_on<&Methods::xWrite>;
  return methods;
}();

sqlite3_vfs* system_vfs = nullptr;

int open_checked(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* base, int flags,
                 int* granted) {
  if ((flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0)
    return system_vfs->xOpen(system_vfs, name, base, flags, granted);
  auto* file = new (base) CheckedFile{};
  const bool is_wal = (flags & SQLITE_OPEN_WAL) != 0;
  if (is_wal) file->main = &checked(sqlite3_database_file_object(name));
  const int result = system_vfs->xOpen(system_vfs, name, file->inner(), flags, granted);
  if (result == SQLITE_OK) file->pMethods = is_wal ? &wal_methods : &checked_methods;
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

}  // namespace omnigraph::store
