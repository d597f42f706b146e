#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

namespace omnigraph::comparing {

/// 96 bits of a hash, and where its row begins in its piece.
struct HashedRow {
  std::uint64_t low = 0;  ///< Never 0.
  std::uint32_t high = 0;
  std::uint32_t begin = 0;
};
using HashedRows = std::vector<HashedRow>;

/// How many rows have each hash. Any thread may use it, but all `add` comes first.
class HashCounts {
 public:
  explicit HashCounts(std::uint64_t most_rows) : slots_(most_rows + most_rows / 4 + 1) {}

  /// Returns how many of `rows` have a hash that was there already.
  std::uint64_t add(const HashedRows& rows) {
    const std::scoped_lock lock{mutex_};
    std::uint64_t repeats = 0;
    each(rows, [&](std::size_t at, Slot& slot) {
      if (slot.low != 0) ++repeats;
      slot.low = rows[at].low;
      slot.high = rows[at].high;
      slot.count.store(slot.count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    });
    return repeats;
  }

  [[nodiscard]] bool contains(const HashedRow& row) { return slot_of(row).low != 0; }

  /// Takes a match for each of `rows`, and tells `visit` whether there was one.
  template <class Visit>
  void take(const HashedRows& rows, const Visit& visit) {
    each(rows, [&](std::size_t at, Slot& slot) {
      std::uint32_t count = slot.count.load(std::memory_order_relaxed);
      while (count > 0 &&
             !slot.count.compare_exchange_weak(count, count - 1, std::memory_order_relaxed)) {
      }
      visit(at, count > 0);
    });
  }

 private:
  // How far ahead of its use a slot is asked for, since the table is far larger than any cache.
  static constexpr std::size_t slots_ahead = 16;

  struct Slot {
    std::uint64_t low = 0;
    std::uint32_t high = 0;
    std::atomic<std::uint32_t> count = 0;
  };

  [[nodiscard]] std::size_t home_of(const HashedRow& row) const {
    return (row.low >> 32) * slots_.size() >> 32;
  }

  // Its slot, or the free one where it would be.
  Slot& slot_of(const HashedRow& row) {
    std::size_t place = home_of(row);
    while (slots_[place].low != 0 &&
           (slots_[place].low != row.low || slots_[place].high != row.high))
      place = place + 1 == slots_.size() ? 0 : place + 1;
    return slots_[place];
  }

  template <class Visit>
  void each(const HashedRows& rows, const Visit& visit) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (at + slots_ahead < rows.size())
        __builtin_prefetch(&slots_[home_of(rows[at + slots_ahead])]);
      visit(at, slot_of(rows[at]));
    }
  }

  std::vector<Slot> slots_;
  std::mutex mutex_;
};

}  // namespace omnigraph::comparing
