#include "lib/io/input.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {

File open_input(const Path& path) {
  return path == "-" ? File::duplicate(STDIN_FILENO, "standard input") : File{path, O_RDONLY};
}

std::string read_file(const Path& path, std::string_view resource, std::size_t limit) {
  const File file = open_input(path);
  std::string text;
  for (std::size_t used = 0; used == text.size() && used <= limit;) {
    text.resize(std::min(used * 2 + 4096, limit + 1));
    used += file.read(std::span{text}.subspan(used));
    if (used < text.size()) return text.erase(used);
  }
  throw over_limit(resource, limit, std::max<std::uint64_t>(file.size(), text.size()),
                   fmt::format("check that '{}' is the right file", path.string()));
}

bool LineBlock::next(std::string_view& line) {
  if (rest_.empty()) return false;
  line = take_until(rest_, '\n');
  ++line_number_;
  return true;
}

bool LineReader::read(LineBlock& block) {
  constexpr std::size_t step = std::size_t{256} << 10;
  if (at_end_) return false;
  std::string& bytes = block.bytes_;
  std::size_t used = unfinished_.size();
  bytes.replace(0, used, unfinished_);
  std::size_t first_end = std::string_view::npos;
  while (first_end == std::string_view::npos && !at_end_) {
    bytes.resize(std::max(bytes.size(), used + step + LineBlock::padding));
    const std::size_t count = file_.read(std::span{bytes}.subspan(used, step));
    at_end_ = count < step;
    first_end = std::string_view{bytes.data(), used + count}.find('\n', used);
    used += count;
    // Only a block's first line can be longer than one step.
    if (const std::size_t length = std::min(first_end, used); length > max_line_bytes) {
      at_end_ = true;
      throw over_limit("line_bytes", max_line_bytes, length,
                       fmt::format("line {} is too long; put one entity on each line", lines_ + 1));
    }
  }
  const std::string_view text{bytes.data(), used};
  block.rest_ = at_end_ ? text : text.substr(0, text.rfind('\n') + 1);
  block.line_number_ = lines_;
  block.first_ = lines_ == 0;
  unfinished_ = text.substr(block.rest_.size());
  for (std::size_t at = first_end; at != std::string_view::npos; at = text.find('\n', at + 1)) {
    ++lines_;
  }
  return true;
}

}  // namespace omnigraph
