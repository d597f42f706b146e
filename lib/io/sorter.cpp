#include "lib/io/sorter.hpp"

#include <endian.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <iterator>
#include <numeric>
#include <tuple>
#include <utility>

#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"

namespace omnigraph {
namespace {

// A record is the sizes of its key and value, then both.
using Sizes = std::array<std::uint32_t, 2>;
using Pair = std::pair<std::string_view, std::string_view>;

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t read_bytes = std::size_t{64} << 10;
constexpr std::size_t digit_bytes = 7;

Sizes sizes_of(const char* record) {
  Sizes sizes{};
  std::memcpy(sizes.data(), record, sizeof sizes);
  return sizes;
}

std::size_t record_size(const char* record) {
  const Sizes sizes = sizes_of(record);
  return sizeof sizes + sizes[0] + sizes[1];
}

Pair pair_of(const char* record) {
  const Sizes sizes = sizes_of(record);
  const char* key = record + sizeof sizes;
  return {{key, sizes[0]}, {key + sizes[0], sizes[1]}};
}

// Seven bytes of the key, then how many remain, so that a key sorts before its extensions.
std::uint64_t digit_of(std::string_view key, std::size_t depth) {
  const std::size_t left = key.size() - depth;
  std::uint64_t big = 0;
  std::memcpy(&big, key.data() + depth, std::min(left, digit_bytes));
  return be64toh(big) | std::min(left, digit_bytes + 1);
}

Error cut_short_run() {
  return {ErrorKind::internal, "a temporary file is cut short"};
}

}  // namespace

void Sorter::add(std::string_view key, std::string_view value) {
  const Sizes sizes{static_cast<std::uint32_t>(key.size()),
                    static_cast<std::uint32_t>(value.size())};
  const std::size_t size = sizeof sizes + key.size() + value.size();
  if (used_ > budget_) spill();
  if (size > open_.room.size()) {
    used_ += open_.room.size();
    add_block(size);
  }
  char* record = std::exchange(open_.room, open_.room.subspan(size)).data();
  open_.entries.push_back({digit_of(key, 0), record});
  std::memcpy(record, sizes.data(), sizeof sizes);
  std::ranges::copy(value, std::ranges::copy(key, record + sizeof sizes).out);
  used_ += size + sizeof(Entry);
  ++size_;
}

// Sorted order visits records at random, so a large sort asks for huge pages. Clearing one costs
// more than a whole small sort, which therefore uses the heap.
void Sorter::add_block(std::size_t at_least) {
  if (used_ < huge_page / 2 && at_least <= read_bytes) {
    open_.room = {open_.blocks.emplace_back(new char[read_bytes], Release{0}).get(), read_bytes};
    return;
  }
  const std::size_t size = (at_least + huge_page - 1) / huge_page * huge_page;
  void* block = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc{};
  open_.room = {open_.blocks.emplace_back(static_cast<char*>(block), Release{size}).get(), size};
  ::madvise(block, size, MADV_HUGEPAGE);
}

void Sorter::Release::operator()(char* block) const {
  if (mapped_size == 0) {
    delete[] block;
  } else {
    ::munmap(block, mapped_size);
  }
}

// An in-place radix sort, on the highest eight bits in which the digits differ.
void Sorter::sort_by_digit(std::span<Entry> entries) {
  if (entries.size() < 64) {
    std::ranges::sort(entries, {}, &Entry::digit);
    return;
  }
  std::uint64_t differing = 0;
  for (const Entry& entry : entries) differing |= entry.digit ^ entries[0].digit;
  if (differing == 0) return;
  const int shift = std::max(0, 56 - std::countl_zero(differing));
  const auto bucket_of = [shift](const Entry& entry) { return (entry.digit >> shift) & 0xFF; };
  std::array<std::size_t, 256> ends{};
  std::array<std::size_t, 256> next{};
  for (const Entry& entry : entries) ++ends[bucket_of(entry)];
  std::exclusive_scan(ends.begin(), ends.end(), next.begin(), std::size_t{0});
  std::inclusive_scan(ends.begin(), ends.end(), ends.begin());
  for (std::size_t bucket = 0, begin = 0; bucket < ends.size(); begin = ends[bucket++]) {
    while (next[bucket] < ends[bucket]) {
      Entry& entry = entries[next[bucket]];
      std::swap(entry, entries[next[bucket_of(entry)]++]);
    }
    if (ends[bucket] - begin > 1) sort_by_digit(entries.subspan(begin, ends[bucket] - begin));
  }
}

// Sorting by one cached digit at a time touches each record once per pass, where a comparison
// of whole keys would miss the cache at every step.
void Sorter::sort(std::span<Entry> entries, std::size_t depth) {
  sort_by_digit(entries);
  for (auto first = entries.begin(); first != entries.end();) {
    const std::uint64_t digit = first->digit;
    const auto last = std::find_if(first, entries.end(), [&](Entry e) { return e.digit != digit; });
    const std::span tied{first, last};
    const bool keys_go_on = (digit & 0xFF) > digit_bytes;
    if (keys_go_on && tied.size() > 2 && depth < 256) {
      for (Entry& entry : tied)
        entry.digit = digit_of(pair_of(entry.record).first, depth + digit_bytes);
      sort(tied, depth + digit_bytes);
    } else if (tied.size() > 1) {
      std::ranges::sort(tied, {}, [](Entry entry) { return pair_of(entry.record); });
    }
    first = last;
  }
}

void Sorter::spill() {
  sort(open_.entries, 0);
  if (!file_) file_ = std::make_shared<File>(File::scratch());
  const std::uint64_t begin = file_->size();
  Output out{*file_};
  for (const Entry& entry : open_.entries) {
    out << std::string_view{entry.record, record_size(entry.record)};
  }
  out.flush();
  on_disk_.push_back({file_, begin, file_->size()});
  open_.blocks.clear();
  open_.room = {};
  open_.entries.clear();
  used_ = 0;
}

void Sorter::seal() {
  if (open_.entries.empty()) return;
  // Input that outgrew its memory once is large, so whatever comes next needs that memory too.
  if (file_) {
    spill();
  } else {
    sort(open_.entries, 0);
    in_memory_.push_back(std::move(open_));
  }
  open_ = {};
}

void Sorter::absorb(Sorter&& other) {
  Sorter taken = std::move(other);
  taken.seal();
  std::ranges::move(taken.in_memory_, std::back_inserter(in_memory_));
  std::ranges::move(taken.on_disk_, std::back_inserter(on_disk_));
  size_ += taken.size_;
}

Sorter::Reader Sorter::read() {
  seal();
  Reader reader;
  const auto add_source = [&]() -> Reader::Source& {
    return *reader.heap_.emplace_back(std::make_unique<Reader::Source>());
  };
  for (const MemoryRun& run : in_memory_) add_source().entries = run.entries;
  for (const FileRun& run : on_disk_) add_source().run = run;
  return reader;
}

void Sorter::Reader::Source::require(std::size_t bytes) {
  if (buffer.size() - offset >= bytes) return;
  buffer.erase(0, std::exchange(offset, 0));
  const std::size_t held = buffer.size();
  buffer.resize(std::min<std::uint64_t>(std::max(bytes, read_bytes), held + run.end - run.begin));
  run.begin += run.file->read(std::span{buffer}.subspan(held), run.begin);
  if (buffer.size() < bytes) throw cut_short_run();
}

bool Sorter::Reader::Source::advance() {
  const char* record = nullptr;
  if (run.file) {
    if (offset == buffer.size() && run.begin == run.end) return false;
    require(sizeof(Sizes));
    const std::size_t size = record_size(buffer.data() + offset);
    if (size > read_bytes) {
      const Sizes sizes = sizes_of(buffer.data() + offset);
      const std::uint64_t start = run.begin - (buffer.size() - offset) + sizeof sizes;
      key = {{}, run.file.get(), start, sizes[0]};
      value = {{}, run.file.get(), start + sizes[0], sizes[1]};
      run.begin = value.offset + value.size;
      offset = buffer.size();
      return true;
    }
    require(size);
    record = buffer.data() + std::exchange(offset, offset + size);
    key.file = value.file = nullptr;
  } else {
    if (entries.empty()) return false;
    if (constexpr std::size_t ahead = 8; entries.size() > ahead) {
      for (const int line : {0, 64, 128}) __builtin_prefetch(entries[ahead].record + line);
    }
    record = entries.front().record;
    entries = entries.subspan(1);
  }
  std::tie(key.held, value.held) = pair_of(record);
  return true;
}

std::string_view Sorter::Reader::Part::read(std::size_t from, std::size_t most,
                                            std::string& scratch) const {
  if (file == nullptr) return held.substr(from, most);
  scratch.resize(std::min(most, size - from));
  if (file->read(scratch, offset + from) < scratch.size()) throw cut_short_run();
  return scratch;
}

int Sorter::Reader::Part::compare(const Part& other) const {
  if (file == nullptr && other.file == nullptr) return held.compare(other.held);
  constexpr std::size_t step = 4096;
  std::string own_scratch;
  std::string other_scratch;
  for (std::size_t from = 0;; from += step) {
    const std::string_view own = read(from, step, own_scratch);
    const int order = own.compare(other.read(from, step, other_scratch));
    if (order != 0 || own.size() < step) return order;
  }
}

bool Sorter::Reader::Source::follows(const Source& other) const {
  const int order = key.compare(other.key);
  return (order != 0 ? order : value.compare(other.value)) > 0;
}

bool Sorter::Reader::next() {
  ticker_.tick();
  if (!std::exchange(started_, true)) {
    start_merge(heap_);
  } else if (!heap_.empty()) {
    advance_front(heap_);
  }
  if (heap_.empty()) return false;
  const Source& first = *heap_.front();
  const bool held = first.key.file == nullptr;
  key_ = held ? first.key.held : first.key.read(0, first.key.size, large_key_);
  value_ = held ? first.value.held : first.value.read(0, first.value.size, large_value_);
  return true;
}

}  // namespace omnigraph
