#include "lib/server/http/body_stream.hpp"

#include <tuple>
#include <utility>

#include "lib/server/reply.hpp"

namespace omnigraph {

BodyStream::BodyStream(std::function<void(Output&)> write)
    : writer_{[this, write = std::move(write)] { run(write); }} {}

BodyStream::~BodyStream() {
  enter(Stage::abandoned);
}

void BodyStream::run(const std::function<void(Output&)>& write) {
  try {
    Output out{[this](std::string_view bytes) { hand_over(bytes); }};
    write(out);
    out.flush();
    enter(Stage::finished);
  } catch (const ClosedPipe&) {
    enter(Stage::failed);
  } catch (const std::exception&) {
    enter(Stage::failed);
    // The status has gone out, so this can only be logged.
    std::ignore = error_for_client();
  }
}

void BodyStream::enter(Stage stage) {
  const std::scoped_lock lock{mutex_};
  stage_ = stage;
  changed_.notify_all();
}

void BodyStream::hand_over(std::string_view bytes) {
  std::unique_lock lock{mutex_};
  unread_ = bytes;
  changed_.notify_all();
  changed_.wait(lock, [&] { return unread_.empty() || stage_ == Stage::abandoned; });
  if (stage_ == Stage::abandoned) throw ClosedPipe{};
}

std::optional<std::size_t> BodyStream::read(std::span<char> buffer) {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return !unread_.empty() || stage_ != Stage::writing; });
  if (stage_ == Stage::failed) return std::nullopt;
  const std::size_t count = unread_.copy(buffer.data(), buffer.size());
  unread_.remove_prefix(count);
  if (unread_.empty()) changed_.notify_all();
  return count;
}

}  // namespace omnigraph
