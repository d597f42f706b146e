#include <utility>

#include "lib/io/worker.hpp"
#include "omnigraph/file.hpp"

namespace omnigraph {

Output::Output(Drain drain, Pace pace)
    : drain_{std::move(drain)},
      buffer_{std::make_unique_for_overwrite<Buffer>()},
      worker_{pace == Pace::overlapped ? std::make_unique<Worker>() : nullptr} {}

Output::Output(const File& file) : Output{[&file](std::string_view bytes) { file.write(bytes); }} {}

Output::Output(std::string& text) : Output{[&text](std::string_view bytes) { text += bytes; }} {}

Output::~Output() = default;

void Output::flush() {
  if (worker_) worker_->wait();
  if (used_ == 0) return;
  started_ = true;
  drain_({buffer_->data(), std::exchange(used_, 0)});
}

void Output::pass_on_full_buffer() {
  if (!worker_) {
    flush();
    return;
  }
  if (!spare_) spare_ = std::make_unique_for_overwrite<Buffer>();
  worker_->start([this, full = buffer_.get()] { drain_({full->data(), capacity}); });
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
