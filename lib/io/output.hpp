#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "store/base/file.hpp"

namespace omnigraph {

/// A write buffer. Nothing is written on destruction: success is an explicit `flush`.
class Output {
 public:
  using Drain = std::function<void(std::string_view)>;

  explicit Output(Drain drain);
  /// The target must outlive the Output.
  explicit Output(const File& file);
  explicit Output(std::string& text);

  Output& operator<<(std::string_view bytes) {
    if (bytes.size() > capacity - used_) {
      overflow(bytes);
    } else if (!bytes.empty()) {
      std::memcpy(buffer_->data() + used_, bytes.data(), bytes.size());
      used_ += bytes.size();
    }
    return *this;
  }
  Output& operator<<(char byte) { return *this << std::string_view{&byte, 1}; }

  void flush();
  /// Forgets what has not been written yet.
  void discard() { used_ = 0; }
  /// Whether any byte has been handed to the target.
  [[nodiscard]] bool started() const { return started_; }

 private:
  static constexpr std::size_t capacity = std::size_t{128} << 10;

  void overflow(std::string_view bytes);

  Drain drain_;
  std::unique_ptr<std::array<char, capacity>> buffer_;
  std::size_t used_ = 0;
  bool started_ = false;
};

}  // namespace omnigraph
