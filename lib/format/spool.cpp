#include "lib/format/spool.hpp"

#include <algorithm>
#include <utility>

#include "omnigraph/error.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {

void Spool::add(std::string_view record) {
  constexpr std::size_t most_in_memory = std::size_t{1} << 20;
  append_fixed(tail_, record.size());
  tail_ += record;
  if (tail_.size() < most_in_memory) return;
  (file_ ? *file_ : file_.emplace(File::scratch())).write(tail_);
  spilled_ += tail_.size();
  tail_.clear();
}

void Spool::read(std::uint64_t place, std::uint64_t count,
                 const std::function<void(std::string_view)>& visit) const {
  constexpr std::uint64_t read_ahead = std::uint64_t{64} << 10;
  std::string buffer;
  std::uint64_t buffer_place = place;
  // A record is wholly in the file or wholly in the tail.
  const auto take = [&](std::uint64_t size) -> std::string_view {
    const std::uint64_t from = std::exchange(place, place + size);
    if (from >= spilled_ || !file_) return std::string_view{tail_}.substr(from - spilled_, size);
    if (place > buffer_place + buffer.size()) {
      activity::throw_if_interrupted();
      buffer.resize(std::max(size, read_ahead));
      buffer.resize(file_->read(buffer, buffer_place = from));
    }
    return std::string_view{buffer}.substr(from - buffer_place, size);
  };
  for (; count > 0 && place < end(); --count) visit(take(ByteReader{take(8)}.fixed()));
}

}  // namespace omnigraph
