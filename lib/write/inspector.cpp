#include "lib/write/inspector.hpp"

#include "store/lookups.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t lookup_memory = std::size_t{48} << 20;
constexpr std::size_t batch_bytes = std::size_t{512} << 10;
constexpr std::size_t hash_bytes = 6;
constexpr std::size_t ordinal_bytes = 4;

}  // namespace

Inspector::Inspector(const Catalog& catalog, Problems& problems)
    : catalog_{catalog}, lookups_{lookup_memory}, constraints_{catalog, problems} {}

void Inspector::add(const store::LogRecord& record, std::uint64_t line) {
  store::append_record(batch_, record);
  append_varint(batch_, line);
  if (batch_.size() < batch_bytes) return;
  worker_.wait();
  batch_.swap(handed_over_);
  batch_.clear();
  worker_.start([this] { inspect(handed_over_); });
}

void Inspector::inspect(std::string_view batch) {
  Fields before;
  Fields after;
  std::string tuple;
  std::string key;
  for (ByteReader reader{batch}; !reader.empty();) {
    const store::LogRecord record = store::read_record(reader, store::Seq::none);
    const std::uint32_t ordinal = store::ordinal_of(record.position);
    const Type& type = catalog_.at(record.type);
    const Change change{&type, record.op, record.id, record.before, record.after};
    digest_.change(change);
    before.split(change.before);
    after.split(change.after);
    for (const std::vector<Slot>& slots : type.indexes) {
      if (!index_tuple(tuple, after, slots)) continue;
      key.clear();
      append_fixed(key, static_cast<std::uint64_t>(lookup_hash(type.number, slots, tuple)),
                   hash_bytes);
      append_fixed(key, ordinal, ordinal_bytes);
      lookups_.add(key);
    }
    constraints_.observe(change, before, after, ordinal, reader.varint());
  }
}

std::string Inspector::finish(store::Database& db, State& base, State& result, store::Seq seq) {
  worker_.wait();
  inspect(batch_);
  if (!handed_over_.empty()) worker_.start([this] { constraints_.prepare(); });
  activity::begin("indexing");
  store::LookupWriter writer{db};
  for (auto reader = lookups_.read(); reader.next();) {
    ByteReader key{reader.key()};
    const auto hash = static_cast<std::int64_t>(key.fixed(hash_bytes));
    writer.add(
        {hash, store::position_of(seq, static_cast<std::uint32_t>(key.fixed(ordinal_bytes)))});
  }
  writer.flush();
  worker_.wait();
  if (excuse_empty_) constraints_.excuse_sources_without_edges();
  constraints_.finish(db, base, result, seq);
  return digest_.finish();
}

}  // namespace omnigraph
