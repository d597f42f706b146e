#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>

namespace model {

/// Random choices that one seed repeats.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : engine_{seed} {}

  std::size_t below(std::size_t bound) { return engine_() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  template <class Items>
  auto pick(const Items& items) {
    return *std::next(items.begin(), static_cast<std::ptrdiff_t>(below(items.size())));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace model
