#include "lib/import/read/encoding.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <memory>

#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

std::unique_ptr<void, int (*)(iconv_t)> converter_from(const std::string& encoding) {
  // Suffixes such as //IGNORE would drop bytes in silence.
  const bool plain = encoding.find('/') == std::string::npos;
  iconv_t handle = plain ? ::iconv_open("UTF-8", encoding.c_str()) : nullptr;
  if (plain && reinterpret_cast<std::intptr_t>(handle) != -1) return {handle, ::iconv_close};
  throw Error{ErrorKind::usage, fmt::format("--encoding: unknown encoding '{}'", encoding),
              "'iconv -l' lists them; spreadsheets mostly use windows-1252"};
}

}  // namespace

TableText as_utf8(const TableText& text, std::string encoding) {
  std::string scratch;
  const std::string_view start = text.bytes.read(0, 4, scratch);
  if (start.starts_with(byte_order_mark)) encoding.clear();
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) encoding = "utf-16";
  if (start == std::string_view{"\xFF\xFE\0\0", 4} || start == std::string_view{"\0\0\xFE\xFF", 4})
    encoding = "utf-32";
  if (encoding.empty()) return text;

  const auto converter = converter_from(encoding);
  TableText result{text.name, {}};
  std::string buffer(piece_bytes * 4, '\0');
  // The last call has no input, and flushes a character that waits for an accent.
  for (std::uint64_t offset = 0;;) {
    activity::throw_if_interrupted();
    const std::string_view input = text.bytes.read(offset, piece_bytes, scratch);
    char* in = input.empty() ? nullptr : const_cast<char*>(input.data());
    char* out = buffer.data();
    std::size_t in_left = input.size();
    std::size_t out_left = buffer.size();
    ::iconv(converter.get(), &in, &in_left, &out, &out_left);
    result.bytes.append({buffer.data(), buffer.size() - out_left});
    if (input.empty()) break;
    // It stops short at a character that is cut in two, and gets on with the next step.
    if (in_left == input.size()) {
      throw unreadable(
          fmt::format("{} is not {} text", result.place(result.bytes.size()), encoding),
          "try another, such as --encoding macintosh, or latin1, "
          "which takes any bytes");
    }
    offset += input.size() - in_left;
  }
  text.bytes.require_unchanged();
  return result;
}

}  // namespace omnigraph::importing
