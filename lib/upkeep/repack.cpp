#include "lib/upkeep/repack.hpp"

#include <map>
#include <utility>

#include "lib/io/sorter.hpp"
#include "lib/upkeep/log_editor.hpp"
#include "lib/value/index_hash.hpp"
#include "store/index/holders.hpp"
#include "store/index/lookups.hpp"

namespace omnigraph {
namespace {

using store::Seq;

constexpr std::size_t repack_memory = std::size_t{96} << 20;

// Files a change of an indexed type by its entity and its lane, with the hashes that it holds.
void note_change(Sorter& changes, const Type& type, store::Lane lane,
                 const store::LogRecord& record) {
  if (type.indexes.empty()) return;
  std::string key;
  append_varint(key, static_cast<std::uint64_t>(type.number));
  append_varint(key, static_cast<std::uint64_t>(lane));
  key += record.id;
  std::string value;
  append_fixed(value, static_cast<std::uint64_t>(record.position));
  for (const std::int64_t hash : lookup_hashes(type, record.after))
    append_fixed(value, static_cast<std::uint64_t>(hash));
  changes.add(key, value);
}

// Turns each entity's changes into its holdings.
void store_holdings(store::Database& db, Sorter& changes) {
  activity::begin("indexing");
  std::string key;
  std::map<std::int64_t, Seq> held_since;
  const auto end_holding = [&](std::int64_t hash, Seq since, std::optional<Seq> until) {
    ByteReader owner{key};
    const auto type = static_cast<TypeNumber>(owner.varint());
    const auto lane = static_cast<store::Lane>(owner.varint());
    store::insert_holding(db, {hash, type, std::string{owner.rest()}, lane, since, until});
  };
  auto reader = changes.read();
  for (bool more = reader.next(); more;) {
    for (key = reader.key(); more && reader.key() == key; more = reader.next()) {
      ByteReader value{reader.value()};
      const Seq seq = store::seq_of(static_cast<store::Position>(value.fixed()));
      std::map<std::int64_t, Seq> held;
      while (!value.empty()) held.emplace(static_cast<std::int64_t>(value.fixed()), seq);
      for (const auto& [hash, since] : held_since) {
        if (held.contains(hash)) {
          held[hash] = since;
        } else {
          end_holding(hash, since, seq);
        }
      }
      held_since = std::move(held);
    }
    for (const auto& [hash, since] : std::exchange(held_since, {}))
      end_holding(hash, since, std::nullopt);
  }
}

}  // namespace

void repack_format_1(Writing& tx) {
  store::Database& db = tx.db();
  const bool has_lookups = store::any_lookups(db);
  Sorter changes{repack_memory};
  LogEditor editor{db};
  activity::begin("packing changes");
  tx.scan_all_commits([&](const store::CommitRow& commit) {
    const auto catalog = tx.catalog(commit.catalog);
    editor.edit_commit(commit.seq, [&](const store::LogRecord& record, std::string&) {
      if (has_lookups) note_change(changes, catalog->at(record.type), commit.lane, record);
      return true;
    });
  });
  editor.finish();
  store_holdings(db, changes);
  store::erase_all_lookups(db);
}

}  // namespace omnigraph
