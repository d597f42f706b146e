#include "lib/io/output.hpp"

#include <utility>

namespace omnigraph {

Output::Output(Drain drain)
    : drain_{std::move(drain)},
      buffer_{std::make_unique_for_overwrite<std::array<char, capacity>>()} {}

Output::Output(const File& file) : Output{[&file](std::string_view bytes) { file.write(bytes); }} {}

Output::Output(std::string& text) : Output{[&text](std::string_view bytes) { text += bytes; }} {}

void Output::flush() {
  if (used_ == 0) return;
  started_ = true;
  drain_({buffer_->data(), std::exchange(used_, 0)});
}

void Output::overflow(std::string_view bytes) {
  while (!bytes.empty()) {
    if (used_ == capacity) flush();
    const std::size_t count = bytes.copy(buffer_->data() + used_, capacity - used_);
    used_ += count;
    bytes.remove_prefix(count);
  }
}

}  // namespace omnigraph
