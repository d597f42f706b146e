#include "lib/import/read/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <lzma.h>
#include <zlib.h>

#include <algorithm>
#include <clocale>
#include <exception>
#include <memory>

#include "lib/import/read/faults.hpp"
#include "lib/io/at_exit.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t packed_step = std::size_t{32} << 10;
constexpr std::size_t unpacked_step = std::size_t{256} << 10;

// While the result lives, libarchive gives this thread names in UTF-8, whatever the locale.
AtExit use_utf8_names() {
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return AtExit{[before = ::uselocale(utf8)] { ::uselocale(before); }};
}

}  // namespace

void UnpackBudget::add_unpacked(std::uint64_t bytes, std::string_view name) {
  activity::advance(bytes);
  const std::uint64_t limit = free_unpacked_bytes + packed_ * max_unpacked_ratio;
  unpacked_ += bytes;
  if (unpacked_ <= limit) return;
  throw over_limit("unpacked_bytes", limit, unpacked_,
                   fmt::format("{} unpacks to over {} times its size; if that is right, unpack it "
                               "yourself and import the text",
                               name, max_unpacked_ratio));
}

/// One pass of libarchive.
class Package::Reader {
 public:
  Reader(Package& package, Kind kind) : package_{package} {
    archive* const handle = archive_.get();
    if (handle == nullptr) throw std::bad_alloc{};
    // A compressed archive takes two passes, so that its checksum is reached and its end is seen.
    if (kind == Kind::archive) {
      // Without the list at its end, a zip file that is cut off would look like a smaller one.
      archive_read_support_format_zip_seekable(handle);
      archive_read_support_format_tar(handle);
    } else {
      archive_read_support_filter_zstd(handle);
      archive_read_support_filter_bzip2(handle);
      archive_read_support_format_empty(handle);
    }
    archive_read_support_format_raw(handle);
    archive_read_set_callback_data(handle, this);
    archive_read_set_read_callback(handle, [](archive*, void* self, const void** bytes) {
      return static_cast<Reader*>(self)->supply(bytes);
    });
    archive_read_set_seek_callback(handle, [](archive*, void* self, la_int64_t offset, int from) {
      return static_cast<Reader*>(self)->seek(offset, from);
    });
    check(archive_read_open1(handle) >= ARCHIVE_WARN);
  }

  [[nodiscard]] bool is_archive() {
    const bool has_member = next_member().has_value();
    return archive_format(archive_.get()) != ARCHIVE_FORMAT_RAW && (has_member || !is_tar());
  }

  std::optional<std::string> next_member() {
    const AtExit names = use_utf8_names();
    while (true) {
      activity::throw_if_interrupted();
      archive_entry* entry = nullptr;
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF) return std::nullopt;
      check(status == ARCHIVE_OK || status == ARCHIVE_WARN);
      if (++members_ > max_members) {
        throw over_limit("members", max_members, members_,
                         fmt::format("{} holds too many files; unpack it, and import the folder",
                                     package_.name_));
      }
      if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr)
        continue;
      const char* const name = archive_entry_pathname(entry);
      if (name == nullptr) throw package_.damaged("the name of a member cannot be read");
      const std::string_view method = archive_format_name(archive_.get());
      has_dictionary_ = method.ends_with("(lzma)") || method.ends_with("(xz)");
      member_bytes_ = 0;
      return name;
    }
  }

  std::string_view read() {
    buffer_.resize(unpacked_step);
    // A wrong checksum is only a warning to libarchive.
    const la_ssize_t count = archive_read_data(archive_.get(), buffer_.data(), buffer_.size());
    check(count >= 0);
    // In a zip file, only the member's own size bounds how much of its dictionary is filled.
    member_bytes_ += static_cast<std::uint64_t>(count);
    if (has_dictionary_ && member_bytes_ > max_dictionary_bytes)
      throw package_.needs_memory(member_bytes_);
    package_.budget_.add_unpacked(static_cast<std::uint64_t>(count), package_.name_);
    return {buffer_.data(), static_cast<std::size_t>(count)};
  }

  [[nodiscard]] int compressions() const { return archive_filter_count(archive_.get()) - 1; }
  [[nodiscard]] bool is_tar() const {
    return (archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
  }

 private:
  // No exception may pass through the library.
  la_ssize_t supply(const void** bytes) noexcept {
    try {
      const std::string_view part = package_.packed_from(offset_, scratch_);
      offset_ += part.size();
      *bytes = part.data();
      return std::ssize(part);
    } catch (...) {
      failure_ = std::current_exception();
      return -1;
    }
  }

  la_int64_t seek(la_int64_t offset, int from) noexcept {
    const std::uint64_t size = package_.bytes_.size();
    const std::uint64_t base = from == SEEK_SET ? 0 : from == SEEK_CUR ? offset_ : size;
    offset_ = std::min(size, base + static_cast<std::uint64_t>(offset));
    return static_cast<la_int64_t>(offset_);
  }

  void check(bool succeeded) const {
    if (failure_) std::rethrow_exception(failure_);
    if (succeeded) return;
    const char* const why = archive_error_string(archive_.get());
    throw package_.damaged(why == nullptr ? "it is cut off" : why);
  }

  Package& package_;
  std::uint64_t offset_ = 0;
  std::size_t members_ = 0;
  std::uint64_t member_bytes_ = 0;
  bool has_dictionary_ = false;
  std::string scratch_;
  std::string buffer_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

// libarchive does not compare the checksum of gzip, so damage would pass for data.
void Package::unpack_gzip(const Visit& visit) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc{};
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending{&stream, inflateEnd};
  int status = Z_OK;
  std::uint64_t offset = 0;
  std::string scratch;
  std::string buffer(unpacked_step, '\0');
  visit("", [&] {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = static_cast<uInt>(buffer.size());
    while (stream.avail_out > 0) {
      if (stream.avail_in == 0) {
        const std::string_view input = packed_from(offset, scratch);
        if (input.empty() && status == Z_STREAM_END) break;
        offset += input.size();
        stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
        stream.avail_in = static_cast<uInt>(input.size());
      }
      // Files that were joined with cat are one text.
      if (status == Z_STREAM_END) inflateReset(&stream);
      status = inflate(&stream, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END)
        throw damaged(stream.msg == nullptr ? "it is cut off" : stream.msg);
    }
    budget_.add_unpacked(buffer.size() - stream.avail_out, name_);
    return std::string_view{buffer.data(), buffer.size() - stream.avail_out};
  });
}

// libarchive gives xz as large a dictionary as the file asks for, which may be 4 GiB.
void Package::unpack_xz(const Visit& visit) {
  constexpr std::uint64_t with_state = max_dictionary_bytes + (1 << 20);
  lzma_stream stream{};
  lzma_ret status = lzma_stream_decoder(&stream, with_state, LZMA_CONCATENATED);
  if (status != LZMA_OK) throw std::bad_alloc{};
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> ending{&stream, lzma_end};
  std::string scratch;
  std::string buffer(unpacked_step, '\0');
  visit("", [&] {
    stream.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
    stream.avail_out = buffer.size();
    while (stream.avail_out > 0 && status != LZMA_STREAM_END) {
      if (stream.avail_in == 0) {
        const std::string_view input = packed_from(stream.total_in, scratch);
        stream.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
        stream.avail_in = input.size();
      }
      status = lzma_code(&stream, stream.avail_in == 0 ? LZMA_FINISH : LZMA_RUN);
      if (status == LZMA_MEMLIMIT_ERROR) throw needs_memory(lzma_memusage(&stream));
      if (status == LZMA_MEM_ERROR) throw std::bad_alloc{};
      if (status != LZMA_OK && status != LZMA_STREAM_END)
        throw damaged(status == LZMA_BUF_ERROR ? "it is cut off" : "it is damaged");
    }
    budget_.add_unpacked(buffer.size() - stream.avail_out, name_);
    return std::string_view{buffer.data(), buffer.size() - stream.avail_out};
  });
}

Package::Package(StoredText bytes, std::string name, UnpackBudget& budget, bool is_input)
    : bytes_{std::move(bytes)},
      name_{std::move(name)},
      budget_{budget},
      unearned_{is_input ? bytes_.size() : 0} {
  std::string scratch;
  const std::string_view start = bytes_.read(0, 512, scratch);
  is_gzip_ = start.starts_with("\x1F\x8B");
  is_xz_ = start.starts_with(
      "\xFD"
      "7zXZ");
  const int compressions = is_gzip_ || is_xz_ ? 1
                           : start.empty()    ? 0
                                              : Reader{*this, Kind::compressed}.compressions();
  if (compressions > 0) {
    kind_ = Kind::compressed;
    layers_ = compressions;
  } else if (start.find('\0') != std::string_view::npos &&
             Reader{*this, Kind::archive}.is_archive()) {
    kind_ = Kind::archive;
  } else if (start.starts_with("PK\x03\x04")) {
    throw damaged("it is a workbook or a zip archive that is cut off");
  }
}

std::string_view Package::packed_from(std::uint64_t offset, std::string& scratch) {
  const std::string_view part = bytes_.read(offset, packed_step, scratch);
  const std::uint64_t earned = std::min<std::uint64_t>(unearned_, part.size());
  unearned_ -= earned;
  budget_.add_packed(earned);
  return part;
}

Error Package::damaged(std::string_view why) const {
  return unreadable(fmt::format("{} {}: {}", name_,
                                is_gzip_ ? "is a broken gzip file" : "cannot be unpacked", why),
                    "fetch the file again");
}

Error Package::needs_memory(std::uint64_t bytes) const {
  return over_limit(
      "dictionary_bytes", max_dictionary_bytes, bytes,
      fmt::format("{} may take too much memory to unpack; unpack it yourself, and import the text",
                  name_));
}

void Package::each_member(const Visit& visit) {
  activity::begin("unpacking bytes");
  if (is_gzip_) {
    unpack_gzip(visit);
  } else if (is_xz_) {
    unpack_xz(visit);
  } else {
    Reader reader{*this, kind_};
    while (const auto name = reader.next_member()) visit(*name, [&] { return reader.read(); });
    // A tar file ends in zeros, and one that is cut off between two members does not.
    std::string scratch;
    if (reader.is_tar() && bytes_.read(bytes_.size() - 512, 512, scratch) != std::string(512, '\0'))
      throw damaged("it is cut off");
  }
  bytes_.require_unchanged();
}

}  // namespace omnigraph::importing
