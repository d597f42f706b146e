#include "lib/consume/cursor_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "lib/feed/bookmark.hpp"
#include "lib/text/words.hpp"

namespace omnigraph {

Error damaged_position(const Path& path, std::string_view problem) {
  return rejected(fmt::format("the position in '{}' {}", path.string(), problem),
                  "restore it, or start over with 'changes consume --rebaseline'");
}

std::optional<std::string> read_cursor_file(const Path& path) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  constexpr std::size_t longest = 16'384;
  std::string text(longest, '\0');
  text.resize(File{path, O_RDONLY}.read(text));
  std::string_view cursor = text;
  if (cursor.starts_with(byte_order_mark)) cursor.remove_prefix(byte_order_mark.size());
  if (trimmed(cursor).empty()) throw damaged_position(path, "is empty");
  if (text.size() == longest) throw damaged_position(path, "is too long for a cursor");
  return std::string{trimmed(cursor)};
}

}  // namespace omnigraph
