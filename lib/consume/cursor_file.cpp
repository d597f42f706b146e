#include <fcntl.h>
#include <fmt/format.h>

#include "lib/cursor/bookmark.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/consume.hpp"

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
  const std::string_view cursor = trimmed(without_mark(text));
  if (cursor.empty()) throw damaged_position(path, "is empty");
  if (text.size() == longest) throw damaged_position(path, "is too long for a cursor");
  return std::string{cursor};
}

Path checked_cursor_path(const Path& path) {
  refuse_database(resolve_destination(path));
  return path;
}

CursorFileSink::CursorFileSink(const Path& cursor_file, mode_t mode)
    : place_{checked_cursor_path(cursor_file), {}}, mode_{mode} {}

std::optional<std::string> CursorFileSink::position() {
  return read_cursor_file(place_.path());
}

void CursorFileSink::commit(const std::string& cursor) {
  place_.renew();
  install_file(place_.path(), cursor + "\n", mode_);
}

bool CursorFileSink::still_stands_at(const std::string& cursor) {
  place_.renew();
  return position() == cursor;
}

}  // namespace omnigraph
