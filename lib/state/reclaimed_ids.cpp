#include "lib/state/reclaimed_ids.hpp"

#include <algorithm>
#include <array>

#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t filter_bytes = 4000;

std::array<std::size_t, 3> bits_for(std::string_view id) {
  const std::uint64_t hash = hash64(id, 0);
  constexpr std::uint64_t bits = filter_bytes * 8;
  return {hash % bits, hash / bits % bits, hash / bits / bits % bits};
}

}  // namespace

ReclaimedIds::ReclaimedIds(Reading& tx, TypeNumber type)
    : key_{"forgotten " + std::to_string(static_cast<std::uint32_t>(type))},
      bits_{tx.recall(key_).value_or("")} {
  bits_.resize(filter_bytes);
}

bool ReclaimedIds::may_have(std::string_view id) const {
  return std::ranges::all_of(
      bits_for(id), [&](std::size_t bit) { return (bits_[bit / 8] & (1 << (bit % 8))) != 0; });
}

void ReclaimedIds::add(std::string_view id) {
  for (const std::size_t bit : bits_for(id))
    bits_[bit / 8] = static_cast<char>(bits_[bit / 8] | (1 << (bit % 8)));
}

void ReclaimedIds::add(const ReclaimedIds& others) {
  std::ranges::transform(bits_, others.bits_, bits_.begin(),
                         [](char own, char other) { return static_cast<char>(own | other); });
}

void ReclaimedIds::save(store::Database& db) const {
  store::set_memo(db, key_, bits_);
}

}  // namespace omnigraph
