#include "lib/import/read/decode.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "store/base/activity.hpp"

namespace omnigraph::importing {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t decoding_step = std::size_t{256} << 10;

struct Foreign {
  std::string_view start;   ///< Of the bytes, in lower case and after any white space.
  std::string_view suffix;  ///< Of the name; empty if no name tells.
  std::string_view kind;
  std::string_view hint;
};

constexpr std::string_view workbook_hint =
    "save the sheet as CSV, or pipe it in: duckdb -csv -c \"from 'FILE'\" | omnigraph import - "
    "--type NAME";
constexpr std::string_view query_hint =
    "pipe its rows in: duckdb -csv -c \"from 'FILE'\" | omnigraph import - --type NAME";
constexpr std::string_view unpack_hint = "unpack it, or pipe it in; only gzip is read as it is";
constexpr std::string_view page_hint = "check that the download gave the data, and no error page";

constexpr std::array<Foreign, 16> foreign_kinds{{
    {"pk\x03\x04", ".xlsx", "a workbook or a zip archive", workbook_hint},
    {"pk\x03\x04", ".ods", "a workbook", workbook_hint},
    {"\xD0\xCF\x11\xE0", ".xls", "a workbook", workbook_hint},
    {"par1\x15", ".parquet", "a Parquet file", query_hint},
    {"sqlite format 3\0"sv, "", "a SQLite database", "pipe a table in: sqlite3 -csv -header"},
    {"\x28\xB5\x2F\xFD", "", "packed with zstd", unpack_hint},
    {"\xFD"
     "7zxz",
     "", "packed with xz", unpack_hint},
    {"././@", ".tar.gz", "a tar archive", unpack_hint},
    {"bzh91ay&sy", "", "packed with bzip2", unpack_hint},
    {"%pdf-", "", "a PDF document", page_hint},
    {"<!doctype", "", "an HTML page", page_hint},
    {"<html", "", "an HTML page", page_hint},
    {"<head", "", "an HTML page", page_hint},
    {"<!--", "", "an HTML page", page_hint},
    {"<?xml", "", "an XML or HTML page", page_hint},
    {"version https://git-lfs", "", "a Git LFS pointer",
     "fetch the file itself with 'git lfs pull'"},
}};

void refuse_foreign(const StoredText& bytes, const std::string& name) {
  std::string scratch;
  const std::string start = lowered(trimmed(without_mark(bytes.read(0, 256, scratch))));
  const std::string lowered_name = lowered(name);
  for (const Foreign& foreign : foreign_kinds) {
    if (start.starts_with(foreign.start) ||
        (!foreign.suffix.empty() && lowered_name.ends_with(foreign.suffix))) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("{} is {}, and not CSV or JSON", name, foreign.kind),
                  std::string{foreign.hint}};
    }
  }
}

StoredText gunzipped(const StoredText& packed, const std::string& name) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc{};
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner{&stream, inflateEnd};
  activity::begin("unpacking bytes");
  StoredText text;
  std::string scratch;
  std::string buffer(decoding_step, '\0');
  int status = Z_OK;
  for (std::uint64_t offset = 0;
       status != Z_STREAM_END || stream.avail_in > 0 || offset < packed.size();) {
    // Files that were joined with cat are one text.
    if (status == Z_STREAM_END) inflateReset(&stream);
    if (stream.avail_in == 0) {
      const std::string_view input = packed.read(offset, decoding_step, scratch);
      offset += input.size();
      stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
      stream.avail_in = static_cast<uInt>(input.size());
    }
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = static_cast<uInt>(buffer.size());
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("{} is a broken gzip file: {}", name,
                              stream.msg == nullptr ? "it is cut off" : stream.msg),
                  "nothing was written; fetch the file again"};
    }
    text.append({buffer.data(), buffer.size() - stream.avail_out});
    activity::advance(buffer.size() - stream.avail_out);
  }
  packed.require_unchanged();
  return text;
}

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

Converter converter_from(const std::string& encoding) {
  // Suffixes such as //IGNORE would drop bytes in silence.
  const bool plain = !encoding.empty() && encoding.find('/') == std::string::npos;
  iconv_t handle = plain ? ::iconv_open("UTF-8", encoding.c_str()) : nullptr;
  if (plain && reinterpret_cast<std::intptr_t>(handle) != -1) return {handle, ::iconv_close};
  throw Error{ErrorKind::usage, fmt::format("--encoding: unknown encoding '{}'", encoding),
              "'iconv -l' lists them; spreadsheets mostly use windows-1252 or utf-16"};
}

StoredText converted(const StoredText& bytes, const std::string& name,
                     const std::string& encoding) {
  const Converter converter = converter_from(encoding);
  StoredText text;
  std::string scratch;
  std::string buffer(decoding_step * 4, '\0');
  for (std::uint64_t offset = 0; offset < bytes.size();) {
    const std::string_view input = bytes.read(offset, decoding_step, scratch);
    char* in = const_cast<char*>(input.data());
    char* out = buffer.data();
    std::size_t in_left = input.size();
    std::size_t out_left = buffer.size();
    ::iconv(converter.get(), &in, &in_left, &out, &out_left);
    text.append({buffer.data(), buffer.size() - out_left});
    // It stops short at a character that the step cuts in two, and then gets on with the next step.
    if (in_left == input.size()) {
      throw Error{
          ErrorKind::bad_request,
          fmt::format("line {} of {} is not {} text", text.line_at(text.size()), name, encoding),
          "nothing was written; give another --encoding"};
    }
    offset += input.size() - in_left;
  }
  // Some converters hold a last character back, in case an accent follows.
  char* out = buffer.data();
  std::size_t out_left = buffer.size();
  ::iconv(converter.get(), nullptr, nullptr, &out, &out_left);
  text.append({buffer.data(), buffer.size() - out_left});
  bytes.require_unchanged();
  return text;
}

void require_utf8(const StoredText& text, const std::string& name) {
  std::string scratch;
  const auto refuse = [&](std::uint64_t offset, std::string_view likely) {
    throw Error{
        ErrorKind::bad_request,
        fmt::format("line {} of {} is not UTF-8 text", text.line_at(offset), name),
        fmt::format("nothing was written; name its encoding, such as --encoding {}", likely)};
  };
  const std::string_view start = text.read(0, 8, scratch);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) refuse(0, "utf-16");
  if (start.find('\0') != std::string_view::npos) refuse(0, "utf-16le");
  for (std::uint64_t offset = 0; offset < text.size();) {
    std::string_view piece = text.read(offset, decoding_step, scratch);
    if (offset + piece.size() < text.size()) {
      // The last character may go on in the next piece, so it is left for that.
      for (int left = 3; left > 0 && is_continuation(piece.back()); --left) piece.remove_suffix(1);
      piece.remove_suffix(1);
    }
    if (!is_utf8(piece)) {
      for (std::size_t at = 0, end = 0; at < piece.size(); at = end + 1) {
        end = std::min(piece.find_first_of("\r\n", at), piece.size());
        if (!is_utf8(piece.substr(at, end - at))) refuse(offset + at, "windows-1252");
      }
    }
    offset += piece.size();
  }
}

}  // namespace

void check_encoding(const std::string& encoding) {
  converter_from(encoding);
}

StoredText decoded(StoredText bytes, const std::string& name,
                   const std::optional<std::string>& encoding) {
  std::string scratch;
  if (bytes.read(0, 2, scratch) == "\x1F\x8B") bytes = gunzipped(bytes, name);
  if (bytes.size() == 0) {
    throw Error{ErrorKind::bad_request, fmt::format("{} is empty", name),
                "nothing was written; a table with no rows is a header alone, or []"};
  }
  refuse_foreign(bytes, name);
  const bool marked = bytes.read(0, byte_order_mark.size(), scratch) == byte_order_mark;
  if (encoding) bytes = converted(bytes, name, *encoding);
  if (marked && bytes.read(0, byte_order_mark.size(), scratch) != byte_order_mark) {
    throw Error{ErrorKind::bad_request, fmt::format("{} begins with the mark of UTF-8", name),
                "nothing was written; leave out --encoding"};
  }
  require_utf8(bytes, name);
  return bytes;
}

}  // namespace omnigraph::importing
