#include "lib/state/state.hpp"

#include <unordered_set>
#include <utility>

#include "lib/value/conversion.hpp"
#include "lib/value/index_hash.hpp"
#include "store/index/holders.hpp"
#include "store/index/lookups.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_remembered_commits = 100'000;
constexpr std::uint64_t records_per_commit = 16;
constexpr std::uint64_t most_browsing_steps = 20'000;

}  // namespace

State::State(Reading& tx, const store::CommitRow& commit, std::shared_ptr<const Catalog> catalog)
    : tx_{tx},
      view_{tx.view_of(commit)},
      catalog_{catalog ? std::move(catalog) : tx.catalog(commit.catalog)},
      planner_{tx, view_, commit.version},
      log_{tx.db()} {}

std::optional<store::Version> State::locate(const Type& type, std::string_view id) {
  if (!cursor_ || cursor_type_ != type.number) cursor_.emplace(tx_.db(), view_, type.number);
  cursor_type_ = type.number;
  return cursor_->find(id);
}

std::size_t State::age_at(const Type& type, store::Seq seq) {
  if (catalog_of_commit_.size() > most_remembered_commits) catalog_of_commit_.clear();
  store::Seq& catalog = catalog_of_commit_[seq];
  if (catalog == store::Seq::none) catalog = tx_.commit_at(seq).catalog;
  const auto [age, added] = age_in_catalog_.try_emplace({catalog, type.number});
  if (added) age->second = tx_.catalog(catalog)->at(type.number).retypings.size();
  return age->second;
}

Image State::shaped(const Type& type, std::string_view id, store::Position position, Image stored) {
  if (type.retypings.empty()) return live_image(type, stored, scratch_);
  return converted_image(type, age_at(type, store::seq_of(position)), id, stored, scratch_,
                         rounding_);
}

MaybeImage State::find(const Type& type, std::string_view id) {
  const auto version = locate(type, id);
  if (!version) return std::nullopt;
  const store::LogRecord* held = cursor_ ? cursor_->held_at(version->position) : nullptr;
  store::LogRecord record = held != nullptr ? *held : log_.fetch(version->position);
  if (record.type != type.number || record.id != id || record.op == Op::remove) {
    throw damaged_store("the version index disagrees with the log");
  }
  // The cursor moves on with the next search, even one that takes no image.
  if (held != nullptr) record.after = found_ = record.after;
  return shaped(type, id, record.position, record.after);
}

std::vector<store::Position> State::format_1_candidates(std::int64_t hash) {
  if (!has_lookups_) has_lookups_ = store::any_lookups(tx_.db());
  return *has_lookups_ ? store::positions_with(tx_.db(), hash) : std::vector<store::Position>{};
}

std::uint64_t State::holders(const Type& type, std::size_t index, std::string_view tuple,
                             const std::function<bool(std::string_view, Image)>& visit) {
  const std::vector<Slot>& slots = type.indexes.at(index);
  const std::int64_t hash = lookup_hash(type.number, slots, tuple);
  const std::vector<store::Position> old = format_1_candidates(hash);
  const bool may_repeat = view_.stretches.size() > 1 || !old.empty();
  std::unordered_set<std::string> offered;
  std::uint64_t candidates = 0;
  std::string held;
  const auto offer = [&](std::string_view id) {
    ++candidates;
    if (may_repeat && !offered.emplace(id).second) return true;
    const MaybeImage image = find(type, id);
    return !image || !index_tuple(held, Fields{*image}, slots) || held != tuple ||
           visit(id, *image);
  };
  if (!store::scan_holders(tx_.db(), view_, type.number, hash, offer)) return candidates;
  for (const store::Position position : old) {
    const store::LogRecord record = log_.fetch(position);
    if (record.type == type.number && !offer(std::string{record.id})) break;
  }
  return candidates;
}

bool State::may_have_several_holders(const Type& type, std::size_t index, std::string_view tuple) {
  const std::int64_t hash = lookup_hash(type.number, type.indexes.at(index), tuple);
  std::size_t count = format_1_candidates(hash).size();
  store::scan_holders(tx_.db(), view_, type.number, hash,
                      [&](std::string_view) { return ++count < 2; });
  return count >= 2;
}

void State::send_all(const Type& type, Op op, ChangeSink& sink, const Selection& selection) {
  const auto send = [&](std::string_view id, Image image) {
    Change change{&type, op, id, {}, {}};
    (op == Op::insert ? change.after : change.before) = image;
    if (selection.passes(change)) sink.change(change);
  };
  if (selection.filter().ids.empty()) {
    for (Scan scan{*this, type}; scan.next();) send(scan.id(), scan.image());
  }
  for (const std::string& id : selection.ids_of(type)) {
    if (const MaybeImage image = find(type, id)) send(id, *image);
  }
  tx_.confirm();
}

void State::browse(const Type& type, std::string_view from,
                   const std::function<bool(std::string_view, Image)>& visit) {
  std::string next{from};
  const auto offer = [&](std::string_view id, store::Position position) {
    next.assign(id) += '\0';
    return visit(id, shaped(type, id, position, log_.fetch(position).after));
  };
  if (store::VersionCursor{tx_.db(), view_, type.number}.scan(from, most_browsing_steps, offer))
    return;
  // The index also lists every entity that is gone, and a merge of the log does not.
  for (LogMerge merge{tx_, type.number, positions_of(type), LogMerge::Want::images, next};
       merge.next();) {
    if (merge.deleted()) continue;
    if (!visit(merge.id(), shaped(type, merge.id(), merge.position(), merge.after_image()))) return;
  }
}

State::Scan::Scan(State& state, const Type& type, ScanPlan plan)
    : state_{state},
      type_{type},
      effort_{plan.positions.size() + plan.commits * records_per_commit},
      merge_{state.tx_, type.number, std::move(plan.positions), LogMerge::Want::images} {}

bool State::Scan::next() {
  while (merge_.next()) {
    ticker_.tick();
    if (merge_.deleted()) continue;
    if (state_.gathering_) live_.add(merge_.position());
    return true;
  }
  const std::uint64_t entities = live_.size();
  if (state_.gathering_ && std::exchange(effort_, 0) > entities + entities / 8 + 256)
    state_.live_sets_[type_.number] = std::move(live_);
  return false;
}

std::map<TypeNumber, std::uint64_t> count_entities(Reading& tx, const store::CommitRow& commit,
                                                   store::Seq ancestor) {
  std::map<TypeNumber, std::uint64_t> counts;
  tx.scan_chain(tx.view_of(commit), ancestor, [&](const store::CommitRow& step) {
    for (const store::Run& run : step.runs) {
      counts[run.type] += run.counts.inserts - run.counts.deletes;
    }
    return true;
  });
  return counts;
}

}  // namespace omnigraph
