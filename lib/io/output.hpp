#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "store/base/file.hpp"

namespace omnigraph {

class Worker;

/// A write buffer. Nothing is written on destruction: success is an explicit `flush`.
class Output {
 public:
  using Drain = std::function<void(std::string_view)>;

  /// Overlapped, full buffers drain on a second thread. That suits a drain that cannot stall.
  enum class Pace : std::uint8_t { in_turn, overlapped };

  explicit Output(Drain drain, Pace pace = Pace::in_turn);
  /// The target must outlive the Output.
  explicit Output(const File& file);
  explicit Output(std::string& text);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  /// Appends several strings after one check for room, which is most of the cost of a short one.
  template <class... Parts>
  [[gnu::always_inline]] Output& put(Parts... parts) {
    const std::size_t size = (parts.size() + ...);
    if (size > capacity - used_) {
      (overflow(parts), ...);
    } else {
      char* end = buffer_->data() + std::exchange(used_, used_ + size);
      ((end = copy(parts, end)), ...);
    }
    return *this;
  }
  Output& operator<<(std::string_view bytes) { return put(bytes); }
  Output& operator<<(char byte) { return put(std::string_view{&byte, 1}); }

  void flush();
  /// Forgets what has not been written yet.
  void discard() { used_ = 0; }
  /// Whether any byte has been handed to the target.
  [[nodiscard]] bool started() const { return started_; }

 private:
  static constexpr std::size_t capacity = std::size_t{256} << 10;
  using Buffer = std::array<char, capacity>;

  // Two moves that may overlap copy a short string faster than a call to memcpy.
  [[gnu::always_inline]] static char* copy(std::string_view bytes, char* to) {
    const char* from = bytes.data();
    const std::size_t size = bytes.size();
    if (size > 16) {
      std::memcpy(to, from, size);
    } else if (size >= 8) {
      std::memcpy(to, from, 8);
      std::memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
      std::memcpy(to, from, 4);
      std::memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
      to[0] = from[0];
      to[size / 2] = from[size / 2];
      to[size - 1] = from[size - 1];
    }
    return to + size;
  }

  void overflow(std::string_view bytes);

  void pass_on_full_buffer();

  Drain drain_;
  std::unique_ptr<Buffer> buffer_;
  std::unique_ptr<Buffer> spare_;
  std::unique_ptr<Worker> worker_;
  std::size_t used_ = 0;
  bool started_ = false;
};

}  // namespace omnigraph
