#include "lib/history/touched.hpp"

#include <algorithm>

namespace omnigraph {

void scan_apart(store::Database& db, const store::View& a, const store::View& b,
                const std::function<void(const store::CommitRow&)>& visit) {
  store::Seq fork = store::Seq::none;
  for (const auto& [lane, last] : a.stretches)
    fork = std::max(fork, std::min(last, b.last_in(lane)));
  for (const store::View* view : {&a, &b}) {
    store::scan_chain(db, *view, fork, [&](const store::CommitRow& commit) {
      visit(commit);
      return true;
    });
  }
}

void TouchedEntities::add_between(const store::View& a, const store::View& b) {
  store::LogScan log{graph_.db()};
  activity::Ticker ticker;
  std::string key;
  activity::begin("finding changed entities");
  scan_apart(graph_.db(), a, b, [&](const store::CommitRow& commit) {
    const auto catalog = graph_.catalog(commit.catalog);
    std::uint64_t left = commit.counts.total();
    log.seek(store::position_of(commit.seq, 0));
    for (store::LogRecord record; log.next(record); --left, ticker.tick()) {
      const Type& type = catalog->at(record.type);
      if (!selection_.has(type)) continue;
      key.clear();
      append_entity_key(key, type, record.id);
      keys_.add(key);
    }
    if (left != 0 && !commit.reclaimed())
      throw damaged_store("a change of commit '" + commit.id + "' is missing");
  });
}

void TouchedEntities::for_each(const std::function<void(TypeNumber, std::string_view)>& visit) {
  activity::begin("comparing entities");
  std::string key;
  for (auto reader = keys_.read(); reader.next();) {
    if (reader.key() == key) continue;
    key = reader.key();
    visit(type_in_key(key), id_in_key(key));
  }
}

}  // namespace omnigraph
