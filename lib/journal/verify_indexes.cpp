#include "lib/journal/verify_indexes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "lib/state/touched.hpp"
#include "lib/value/index_hash.hpp"
#include "store/index/holders.hpp"
#include "store/index/lookups.hpp"

namespace omnigraph {
namespace {

Error bad_index(const std::string& problem) {
  return {ErrorKind::check_failed, problem};
}

Error not_indexed(std::string_view id) {
  return bad_index(fmt::format("'{}' is not rightly indexed", id));
}

Error miscounted() {
  return bad_index("it has another number of entities than its commits say");
}

}  // namespace

void IndexVerifier::check_commit(const store::CommitRow& commit, const Catalog& catalog) {
  if (commit.seq == store::Seq::root) has_lookups_ = store::any_lookups(db_);
  const store::View own{{{commit.lane, commit.seq}}};
  store::LogScan log{db_};
  log.seek(store::position_of(commit.seq, 0));
  store::LogRecord record;
  for (bool more = log.next(record); more;) {
    const Type& type = catalog.at(record.type);
    store::VersionCursor versions{db_, own, type.number};
    for (; more && record.type == type.number; more = log.next(record), ticker_.tick()) {
      const store::Version version{record.position, commit.lane, record.op == Op::remove};
      bool indexed = versions.newest(record.id) == version &&
                     store::ordinal_of(record.position) < commit.counts.total();
      ++versions_;
      // Later formats have holders, which are checked at the heads, where they are used.
      if (has_lookups_ || db_.format() == 1) {
        for (const std::int64_t hash : lookup_hashes(type, record.after)) {
          const bool found = store::has_lookup(db_, {hash, record.position});
          lookups_ += found ? 1 : 0;
          indexed = indexed && (found || db_.format() > 1);
        }
      }
      if (!indexed)
        throw bad_index(fmt::format("{} '{}' is not rightly indexed", type.name, record.id));
    }
  }
}

void IndexVerifier::finish() {
  check_extras();
  check_heads();
}

// Every change has its entries by now, so equal counts leave no room for others.
void IndexVerifier::check_extras() {
  subject_ = "the indexes";
  if (store::count_lookups(db_) != lookups_)
    throw bad_index("they list values that no change holds");
  if (const auto id = store::misleading_signpost(db_)) throw not_indexed(*id);
  std::uint64_t listed = 0;
  store::scan_all_versions(db_,
                           [&](TypeNumber, std::string_view, const store::Version&) { ++listed; });
  if (listed == versions_) return;
  store::LogFetcher log{db_};
  store::scan_all_versions(
      db_, [&](TypeNumber type, std::string_view id, const store::Version& version) {
        subject_ = fmt::format("entity '{}'", id);
        const store::LogRecord record = log.fetch(version.position);
        if (record.type != type || record.id != id)
          throw bad_index("it is indexed at another entity's change");
      });
  subject_ = "the indexes";
  throw bad_index("they list changes of no commit");
}

// At each head, a scan and the version index must agree, and the holders must know each entity.
// Only the first head is read whole, and each later one where it may differ from the one before.
void IndexVerifier::check_heads() {
  activity::begin("checking entities");
  std::vector<Head> heads;
  for (const store::Branch& branch : tx_.live_branches()) {
    const store::CommitRow commit = tx_.commit_at(branch.head);
    heads.push_back({branch.name, commit, tx_.view_of(commit)});
  }
  // Depth first through the tree of first parents, so that no commit is passed more than twice.
  std::ranges::sort(heads, std::greater{},
                    [](const Head& head) -> auto& { return head.view.stretches; });
  const Head root{"", tx_.commit_at(store::Seq::root), {{{store::Lane::main, store::Seq::root}}}};
  const Head* checked = &root;
  for (const Head& head : heads) check_apart(head, *std::exchange(checked, &head));
}

void IndexVerifier::check_apart(const Head& head, const Head& checked) {
  State state{tx_, head.commit};
  const auto checked_catalog = tx_.catalog(checked.commit.catalog);
  TouchedEntities touched{tx_};
  touched.add_chains_apart(head.view, checked.view);
  const store::Seq fork = head.view.parts_from(checked.view);
  auto gained_here = count_entities(tx_, head.commit, fork);
  auto gained_there = count_entities(tx_, checked.commit, fork);
  std::optional<std::map<TypeNumber, std::uint64_t>> counts;
  for (const Type* type : state.catalog().change_order()) {
    subject_ = fmt::format("type {} on branch '{}'", type->name, head.branch);
    const Type* known = checked_catalog->find(type->number);
    if (checked.commit.seq == store::Seq::root || known == nullptr ||
        known->indexes != type->indexes || known->retypings != type->retypings) {
      if (!counts) counts = count_entities(tx_, head.commit);
      check_type(state, *type, (*counts)[type->number]);
      continue;
    }
    store::PositionSet positions = touched.take(type->number);
    if (positions.size() == 0) continue;
    // How many more entities this head should have. Each that differs accounts for one.
    std::uint64_t growth = gained_here[type->number] - gained_there[type->number];
    store::VersionCursor here{db_, head.view, type->number};
    store::VersionCursor there{db_, checked.view, type->number};
    for (LogMerge ids{tx_, type->number, std::move(positions), LogMerge::Want::ids}; ids.next();
         ticker_.tick()) {
      if (there.find(ids.id())) ++growth;
      const auto version = here.find(ids.id());
      if (!version) continue;
      --growth;
      const Image image = state.find(*type, ids.id()).value_or("");
      if (!is_held(state, *type, ids.id(), version->position, image)) throw not_indexed(ids.id());
    }
    if (growth != 0) throw miscounted();
  }
}

void IndexVerifier::check_type(State& state, const Type& type, std::uint64_t expected) {
  store::VersionCursor versions{db_, state.view(), type.number};
  for (State::Scan scan{state, type}; scan.next(); --expected) {
    const auto version = versions.find(scan.id());
    if (!version || version->position != scan.position() ||
        !is_held(state, type, scan.id(), scan.position(), scan.image())) {
      throw not_indexed(scan.id());
    }
  }
  if (expected != 0) throw miscounted();
}

bool IndexVerifier::is_held(State& state, const Type& type, std::string_view id,
                            store::Position position, Image image) {
  return std::ranges::all_of(lookup_hashes(type, image), [&](std::int64_t hash) {
    return (has_lookups_ && store::has_lookup(db_, {hash, position})) ||
           store::has_holder(db_, state.view(), type.number, hash, id);
  });
}

}  // namespace omnigraph
