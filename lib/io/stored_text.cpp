#include "lib/io/stored_text.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "omnigraph/error.hpp"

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
  Shared& own = *text.shared_;
  own.name = name;
  // The files of /proc claim to be empty.
  if (file.is_regular() && file.size() > 0) {
    own.file = File::duplicate(file.descriptor(), "'" + name + "'");
    own.modified = modified_nanos(file);
    own.start =
        std::min(file.size(), static_cast<std::uint64_t>(::lseek(file.descriptor(), 0, SEEK_CUR)));
    own.size = file.size() - own.start;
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

StoredText::StoredText(std::string bytes) {
  shared_->size = bytes.size();
  shared_->memory = std::move(bytes);
}

void StoredText::append(std::string_view bytes) {
  Shared& own = *shared_;
  own.size += bytes.size();
  if (own.size > most_text_in_memory) spill();
  if (own.file) {
    own.file->write(bytes);
  } else {
    own.memory += bytes;
  }
}

void StoredText::spill() {
  Shared& own = *shared_;
  if (!own.file) own.file.emplace(File::scratch()).write(std::exchange(own.memory, {}));
}

std::string_view StoredText::read(std::uint64_t offset, std::size_t most,
                                  std::string& scratch) const {
  const Shared& own = *shared_;
  offset = std::min(offset, own.size);
  const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(most, own.size - offset));
  if (!own.file) return std::string_view{own.memory}.substr(offset, count);
  if (scratch.size() < count) scratch.resize(count);
  if (own.file->read({scratch.data(), count}, own.start + offset) < count) throw changed();
  return {scratch.data(), count};
}

void StoredText::copy_to(const File& file) const {
  std::string scratch;
  for (std::uint64_t offset = 0; offset < size(); offset += most_text_in_memory) {
    activity::throw_if_interrupted();
    file.write(read(offset, most_text_in_memory, scratch));
  }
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
  const std::scoped_lock lock{shared_->mutex};
  std::vector<std::uint64_t>& before = shared_->lines_before;
  while (before.size() <= stretch) {
    before.push_back(before.back() +
                     line_ends_in((before.size() - 1) * line_stretch, line_stretch));
  }
  return 1 + before[stretch] + line_ends_in(stretch * line_stretch, offset % line_stretch);
}

void StoredText::require_unchanged() const {
  const Shared& own = *shared_;
  if (own.file && own.modified &&
      (own.modified != modified_nanos(*own.file) || own.file->size() != own.start + own.size)) {
    throw changed();
  }
}

Error StoredText::changed() const {
  return {ErrorKind::busy, fmt::format("'{}' changed while it was being read", shared_->name),
          "nothing was written; run the command again once the file is complete"};
}

}  // namespace omnigraph
