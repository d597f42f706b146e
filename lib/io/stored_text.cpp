#include "lib/io/stored_text.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "store/base/activity.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_text_in_memory = std::size_t{2} << 20;
constexpr std::size_t line_stretch = 4096;

std::int64_t modified_nanos(const File& file) {
  struct stat status{};
  ::fstat(file.descriptor(), &status);
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

}  // namespace

StoredText StoredText::of(const File& file, const std::string& name) {
  StoredText text;
  text.name_ = name;
  // The files of /proc claim to be empty.
  if (file.is_regular() && file.size() > 0) {
    text.file_ = File::duplicate(file.descriptor(), "'" + name + "'");
    text.modified_ = modified_nanos(file);
    text.start_ =
        std::min(file.size(), static_cast<std::uint64_t>(::lseek(file.descriptor(), 0, SEEK_CUR)));
    text.size_ = file.size() - text.start_;
    return text;
  }
  activity::begin("receiving bytes");
  std::string buffer(std::size_t{256} << 10, '\0');
  for (std::size_t count = buffer.size(); count == buffer.size(); activity::advance(count)) {
    count = file.read(buffer);
    text.append({buffer.data(), count});
  }
  return text;
}

void StoredText::append(std::string_view bytes) {
  size_ += bytes.size();
  if (!file_ && size_ > most_text_in_memory) {
    file_ = File::scratch();
    file_->write(std::exchange(memory_, {}));
  }
  if (file_) {
    file_->write(bytes);
  } else {
    memory_ += bytes;
  }
}

std::string_view StoredText::read(std::uint64_t offset, std::size_t most,
                                  std::string& scratch) const {
  offset = std::min(offset, size_);
  const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(most, size_ - offset));
  if (!file_) return std::string_view{memory_}.substr(offset, count);
  if (scratch.size() < count) scratch.resize(count);
  if (file_->read({scratch.data(), count}, start_ + offset) < count) throw changed();
  return {scratch.data(), count};
}

std::uint64_t StoredText::line_ends_in(std::uint64_t offset, std::size_t count) const {
  std::string scratch;
  // One byte more tells whether a last CR has its LF.
  const std::string_view text = read(offset, count + 1, scratch);
  std::uint64_t ends = 0;
  for (std::size_t at = text.find('\n'); at < count; at = text.find('\n', at + 1)) ++ends;
  for (std::size_t at = text.find('\r'); at < count; at = text.find('\r', at + 1)) {
    if (!text.substr(at + 1).starts_with('\n')) ++ends;
  }
  return ends;
}

std::uint64_t StoredText::line_at(std::uint64_t offset) const {
  const std::uint64_t stretch = offset / line_stretch;
  const std::scoped_lock lock{index_->mutex};
  std::vector<std::uint64_t>& before = index_->lines_before;
  while (before.size() <= stretch) {
    before.push_back(before.back() +
                     line_ends_in((before.size() - 1) * line_stretch, line_stretch));
  }
  return 1 + before[stretch] + line_ends_in(stretch * line_stretch, offset % line_stretch);
}

void StoredText::require_unchanged() const {
  if (file_ && modified_ &&
      (modified_ != modified_nanos(*file_) || file_->size() != start_ + size_)) {
    throw changed();
  }
}

Error StoredText::changed() const {
  return {ErrorKind::busy, fmt::format("'{}' changed while it was being read", name_),
          "nothing was written; run the command again once the file is complete"};
}

}  // namespace omnigraph
