#include <utility>

#include "lib/io/parallel.hpp"
#include "omnigraph/file.hpp"

namespace omnigraph {

Output::Output(Drain drain, Pace pace)
    : drain_{std::move(drain)}, pace_{pace}, buffer_{std::make_unique_for_overwrite<Buffer>()} {}

Output::Output(const File& file) : Output{[&file](std::string_view bytes) { file.write(bytes); }} {}

Output::Output(std::string& text) : Output{[&text](std::string_view bytes) { text += bytes; }} {}

void Output::flush() {
  wait_for(draining_);
  if (used_ == 0) return;
  started_ = true;
  drain_({buffer_->data(), std::exchange(used_, 0)});
}

void Output::pass_on_full_buffer() {
  if (pace_ == Pace::in_turn) {
    flush();
    return;
  }
  if (!spare_) spare_ = std::make_unique_for_overwrite<Buffer>();
  wait_for(draining_);
  draining_ =
      std::async(std::launch::async, std::ref(drain_), std::string_view{buffer_->data(), capacity});
  std::swap(buffer_, spare_);
  used_ = 0;
  started_ = true;
}

void Output::overflow(std::string_view bytes) {
  while (!bytes.empty()) {
    if (used_ == capacity) pass_on_full_buffer();
    const std::size_t count = bytes.copy(buffer_->data() + used_, capacity - used_);
    used_ += count;
    bytes.remove_prefix(count);
  }
}

}  // namespace omnigraph
