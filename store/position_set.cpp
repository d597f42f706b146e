#include "store/position_set.hpp"

#include <algorithm>
#include <bit>

#include "store/base/bytes.hpp"

namespace omnigraph::store {
namespace {

constexpr std::size_t recent_words = 1024;

}  // namespace

void PositionSet::add_bits(Position first, std::uint64_t count) {
  const auto place = static_cast<std::uint64_t>(first);
  const Word word{static_cast<Position>(place / 64 * 64), (~std::uint64_t{0} >> (64 - count))
                                                              << (place % 64)};
  recent_.resize(recent_words, SIZE_MAX);
  std::size_t& recent = recent_[static_cast<std::size_t>(seq_of(first)) % recent_words];
  if (recent < words_.size() && words_[recent].first == word.first) {
    words_[recent].bits |= word.bits;
  } else {
    recent = words_.size();
    words_.push_back(word);
  }
}

void PositionSet::add_run(Position first, std::uint64_t count) {
  for (auto place = static_cast<std::uint64_t>(first), end = place + count; place < end;) {
    const std::uint64_t in_word = std::min(end - place, 64 - place % 64);
    add_bits(static_cast<Position>(place), in_word);
    place += in_word;
  }
}

void PositionSet::add_all(PositionSet other) {
  words_.insert(words_.end(), other.words_.begin(), other.words_.end());
}

PositionSet::Words PositionSet::words() {
  if (!std::ranges::is_sorted(words_, {}, &Word::first))
    std::ranges::sort(words_, {}, &Word::first);
  std::size_t kept = 0;
  for (const Word word : words_) {
    if (kept > 0 && words_[kept - 1].first == word.first) {
      words_[kept - 1].bits |= word.bits;
    } else {
      words_[kept++] = word;
    }
  }
  words_.resize(kept);
  return words_;
}

std::uint64_t PositionSet::size() {
  std::uint64_t count = 0;
  for (const Word& word : words()) count += static_cast<std::uint64_t>(std::popcount(word.bits));
  return count;
}

std::string PositionSet::encode() {
  std::string bytes;
  std::uint64_t previous = 0;
  for (const Word& word : words()) {
    append_varint(bytes, (static_cast<std::uint64_t>(word.first) - previous) / 64);
    append_fixed(bytes, word.bits);
    previous = static_cast<std::uint64_t>(word.first);
  }
  return bytes;
}

PositionSet PositionSet::decode(std::string_view bytes) {
  PositionSet set;
  std::uint64_t place = 0;
  for (ByteReader in{bytes}; !in.empty();) {
    place += in.varint() * 64;
    set.words_.push_back({static_cast<Position>(place), in.fixed()});
  }
  return set;
}

}  // namespace omnigraph::store
