#include "lib/load/row_hashes.hpp"

#define XXH_INLINE_ALL
#include <fcntl.h>
#include <sys/mman.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <unordered_set>
#include <utility>

#include "lib/io/durable_file.hpp"
#include "lib/state/hash_folder.hpp"
#include "lib/state/touched.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/ulid.hpp"
#include "lib/value/entity_key.hpp"

// A file of hashes is a run of blocks: four bytes of size, the bytes, and eight of checksum. The
// first block is the header. Each other one has entries: a hash, and an entity key with its size.
// Nothing syncs it, so whatever a crash leaves fails a checksum or lacks entries.
namespace omnigraph {
namespace {

constexpr std::size_t hash_block_bytes = std::size_t{64} << 10;
constexpr std::uint64_t fewest_cached_rows = 10'000;
constexpr std::uint64_t most_cached_rows = 5'000'000;
constexpr std::size_t most_touched_entities = 500'000;
constexpr std::int64_t most_commits_behind = 64;

std::string fingerprint_of(std::string_view reading, Reading& tx) {
  return Sha256{}.add(release_version()).add(tx.identity()).add(reading).bytes();
}

std::uint64_t block_checksum(std::string_view bytes, std::string_view commit) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash64(commit, 0));
}

// Moves `offset` past the block. Absent if that is not whole.
std::optional<std::string_view> read_hash_block(const StoredText& text, std::uint64_t& offset,
                                                std::string_view commit, std::string& scratch) {
  if (text.size() - offset < 12) return std::nullopt;
  const std::uint64_t size = ByteReader{text.read(offset, 4, scratch)}.fixed(4);
  if (text.size() - offset - 12 < size) return std::nullopt;
  ByteReader reader{text.read(offset + 4, size + 8, scratch)};
  offset += size + 12;
  const std::string_view bytes = reader.take(size);
  return reader.fixed() == block_checksum(bytes, commit) ? std::optional{bytes} : std::nullopt;
}

// Probes land anywhere, so with small pages nearly each would miss the TLB.
void ask_for_huge_pages(void* begin, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, begin, bytes) != nullptr)
    ::madvise(begin, bytes, MADV_HUGEPAGE);
}

}  // namespace

RowHashes::RowHashes(std::string name)
    : name_{std::move(name)}, secret_{random_bytes(XXH3_SECRET_DEFAULT_SIZE)} {}

void RowHashes::recall(const RowHashCache& cache, std::string_view reading, Reading& tx,
                       const store::CommitRow& head, const std::vector<const Type*>& types) {
  // Only `Write::replace_all` may leave a node below its `@card` minimum, and that needs all rows.
  const auto catalog = tx.catalog(head.catalog);
  if (std::ranges::any_of(catalog->change_order(),
                          [](const Type* type) { return type->cardinality.min > 0; }))
    return;

  old_ = cache.fetch(name_);
  std::string scratch;
  std::uint64_t offset = 0;
  ByteReader header{old_ ? read_hash_block(*old_, offset, "", scratch).value_or("") : ""};
  if (header.empty() || header.sized() != fingerprint_of(reading, tx)) return;
  old_commit_ = header.sized();
  old_count_ = header.varint();
  const std::uint64_t changes = header.varint();
  const auto base = tx.find_commit(old_commit_);
  // Reading the whole type now and then renews its live set, which keeps other reads of it short.
  if (!base || base->catalog != head.catalog || base->retention > store::Retention::state ||
      changes > old_count_ + fewest_cached_rows || !find_touched(tx, *base, head, types)) {
    return;
  }
  if (!fill_slots()) {
    slots_.clear();
    return;
  }
  secret_ = header.take(secret_.size());
  memo = header.rest();
  head_ = head.seq;
  commits_behind_ = std::abs(head.version - base->version);
  changes_ = changes + touched_.size();
}

bool RowHashes::find_touched(Reading& tx, const store::CommitRow& base,
                             const store::CommitRow& head, const std::vector<const Type*>& types) {
  if (base.seq == head.seq) return true;
  TouchedEntities touched{tx};
  touched.add_between(base, head);
  for (const Type* type : types) {
    for (LogMerge ids = touched.take_ids(type->number); ids.next();) {
      if (touched_.size() == std::min<std::uint64_t>(old_count_ / 2, most_touched_entities))
        return false;
      touched_.push_back(entity_key(*type, ids.id()));
    }
  }
  return true;
}

template <class Visit>
bool RowHashes::each_old_block(Visit visit) const {
  std::string scratch;
  std::uint64_t offset = 0;
  if (!read_hash_block(*old_, offset, "", scratch)) return false;
  while (offset < old_->size()) {
    const auto bytes = read_hash_block(*old_, offset, old_commit_, scratch);
    if (!bytes) return false;
    visit(ByteReader{*bytes});
  }
  return true;
}

// Visits the entries that were `claimed`, or else the others: each with its key, and as a whole.
template <class Visit>
bool RowHashes::each_old_entry(bool claimed, Visit visit) const {
  if (claimed_count_ == (claimed ? 0 : old_count_)) return true;
  std::size_t entry = 0;
  return each_old_block([&](ByteReader block) {
    while (!block.empty()) {
      const char* begin = block.take(sizeof(RowHash)).data();
      const std::string_view key = block.sized();
      if (claimed_[++entry] == claimed) visit(key, std::string_view{begin, key.end()});
    }
  });
}

bool RowHashes::fill_slots() {
  const std::size_t size = old_count_ + old_count_ / 2 + 1;
  slots_.reserve(size);
  ask_for_huge_pages(slots_.data(), size * sizeof(Slot));
  slots_.resize(size);
  const std::unordered_set<std::string_view> touched{touched_.begin(), touched_.end()};
  std::uint32_t entries = 0;
  std::vector<Slot> batch;
  const bool whole = each_old_block([&](ByteReader block) {
    batch.clear();
    while (!block.empty() && entries < old_count_) {
      const RowHash hash = RowHash::read(block);
      const std::string_view key = block.sized();
      ++counts_[type_in_key(key)];
      ++entries;
      if (hash == RowHash{} || (!touched.empty() && touched.contains(key))) continue;
      prefetch(hash);
      batch.push_back({hash, entries});
    }
    for (const Slot& slot : batch) {
      std::size_t at = home_of(slot.hash);
      while (slots_[at].entry != 0 && slots_[at].hash != slot.hash)
        at = at + 1 == slots_.size() ? 0 : at + 1;
      // Which of two equal rows without ids has gone is for the matching of rows to say.
      slots_[at] = {slot.hash, slot.entry,
                    slots_[at].entry == 0 ? Slot::State::open : Slot::State::ambiguous};
    }
  });
  return whole && entries == old_count_;
}

std::size_t RowHashes::home_of(RowHash hash) const {
  return (hash.low >> 32) * slots_.size() >> 32;
}

// A probe often goes on into the next line of the cache.
void RowHashes::prefetch(RowHash hash) const {
  const std::size_t home = home_of(hash);
  __builtin_prefetch(&slots_[home], 1, 2);
  __builtin_prefetch(&slots_[std::min(home + 3, slots_.size() - 1)], 1, 2);
}

RowHash RowHashes::hash_of(std::string_view row) const {
  const XXH128_hash_t bits =
      XXH3_128bits_withSecret(row.data(), row.size(), secret_.data(), secret_.size());
  const RowHash hash{bits.low64, bits.high64};
  if (knows_rows()) prefetch(hash);
  return hash;
}

bool RowHashes::claim(RowHash hash) {
  if (!knows_rows()) return false;
  for (std::size_t at = home_of(hash); slots_[at].entry != 0;
       at = at + 1 == slots_.size() ? 0 : at + 1) {
    Slot::State open = Slot::State::open;
    if (slots_[at].hash == hash)
      return std::atomic_ref{slots_[at].state}.compare_exchange_strong(open, Slot::State::claimed,
                                                                       std::memory_order_relaxed);
  }
  return false;
}

std::map<TypeNumber, std::uint64_t> RowHashes::end_claims(
    const std::function<void(std::string_view)>& visit) {
  if (!knows_rows()) return {};
  claimed_.resize(old_count_ + 1);
  for (const Slot& slot : std::exchange(slots_, {})) {
    if (slot.state != Slot::State::claimed) continue;
    claimed_[slot.entry] = true;
    ++claimed_count_;
  }
  const auto each_unclaimed = [&](const auto& take) {
    if (!each_old_entry(false, [&](std::string_view key, std::string_view) { take(key); }))
      throw NeedsAllRows{};
  };
  if (counts_.size() == 1) counts_.begin()->second = claimed_count_;
  if (counts_.size() > 1)
    each_unclaimed([&](std::string_view key) { --counts_[type_in_key(key)]; });
  std::erase_if(counts_, [](const auto& entry) { return entry.second == 0; });
  const auto add_unclaimed = [&](std::string_view key) {
    if (counts_.contains(type_in_key(key))) visit(key);
  };
  each_unclaimed(add_unclaimed);
  for (const std::string& key : std::exchange(touched_, {})) add_unclaimed(key);
  return counts_;
}

void RowHashes::require_head(store::Seq head) const {
  if (claimed_count_ > 0 && head != head_) throw NeedsAllRows{};
}

void RowHashes::add(std::string_view key, RowHash hash) {
  if (++added_count_ > most_cached_rows) return;
  hash.append_to(open_block_);
  append_sized(open_block_, key);
  if (open_block_.size() < hash_block_bytes) return;
  added_.add(open_block_);
  open_block_.clear();
}

void RowHashes::forget_added() {
  added_ = {};
  open_block_.clear();
  added_count_ = 0;
}

void RowHashes::write(const Sink& sink) const {
  std::string framed;
  const auto write_block = [&](std::string_view bytes, std::string_view commit) {
    framed.clear();
    append_fixed(framed, bytes.size(), 4);
    append_fixed(framed += bytes, block_checksum(bytes, commit));
    sink(framed);
  };
  std::string bytes;
  append_sized(bytes, fingerprint_);
  append_sized(bytes, commit_);
  append_varint(bytes, claimed_count_ + added_count_);
  append_varint(bytes, claimed_count_ == 0 ? 0 : changes_);
  write_block(bytes + secret_ + memo, "");

  // Blocks that have shrunk are joined, so that their number does not grow from night to night.
  bytes.clear();
  const auto copy = [&](std::string_view, std::string_view entry) {
    bytes += entry;
    if (bytes.size() < hash_block_bytes) return;
    write_block(bytes, commit_);
    bytes.clear();
  };
  if (!each_old_entry(true, copy)) return;
  write_block(bytes + open_block_, commit_);
  added_.read(0, UINT64_MAX, [&](std::string_view block) { write_block(block, commit_); });
}

std::shared_ptr<const StoredText> RowHashCache::fetch(const std::string& name) const {
  if (!store_) return held_.contains(name) ? held_.at(name) : nullptr;
  try {
    const File file{folder_of_hashes(*store_) / name, O_RDONLY | O_NONBLOCK};
    return file.is_regular() ? std::make_shared<StoredText>(StoredText::of(file, name)) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

void RowHashCache::keep(RowHashes&& hashes, std::string_view reading, Reading& tx,
                        const Commit& commit) {
  hashes.fingerprint_ = fingerprint_of(reading, tx);
  hashes.commit_ = commit.id;
  hashes.changes_ += std::min(commit.counts.updates + commit.counts.deletes,
                              hashes.old_count_ - hashes.claimed_count_);
  if (store_) {
    unwritten_.push_back(std::move(hashes));
  } else if (hashes.claimed_count_ + hashes.added_count_ <= most_cached_rows) {
    auto text = std::make_shared<StoredText>();
    hashes.write([&](std::string_view bytes) { text->append(bytes); });
    held_[hashes.name_] = std::move(text);
  }
}

void RowHashCache::write() {
  for (const RowHashes& hashes : std::exchange(unwritten_, {})) {
    const std::uint64_t count = hashes.claimed_count_ + hashes.added_count_;
    const bool is_current =
        hashes.claimed_count_ > 0 && hashes.claimed_count_ == hashes.old_count_ &&
        hashes.added_count_ == 0 && hashes.commits_behind_ < most_commits_behind;
    if (is_current || !store_) continue;
    try {
      // Whoever reads the old file keeps it, since it is never written over.
      const Path path = folder_of_hashes(*store_) / hashes.name_;
      std::filesystem::remove(path);
      if (count < fewest_cached_rows || count > most_cached_rows) continue;
      make_directories(path.parent_path(), mode_like(*store_));
      const File file{path, O_WRONLY | O_CREAT | O_EXCL, mode_like(*store_)};
      hashes.write([&](std::string_view bytes) { file.write(bytes); });
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it costs only time.
    }
  }
}

}  // namespace omnigraph
