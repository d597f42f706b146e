#include "lib/history/state.hpp"

#include <algorithm>
#include <utility>

#include "lib/feed/commit_reader.hpp"
#include "store/lookups.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t batch_entities = std::size_t{128} << 10;
constexpr std::size_t batch_id_bytes = std::size_t{3} << 20;
constexpr std::size_t batch_image_bytes = std::size_t{16} << 20;

}  // namespace

State::State(Graph& graph, const store::CommitRow& commit)
    : State{graph.db(), store::view_of(graph.db(), commit), graph.catalog(commit.catalog)} {}

State::State(store::Database& db, store::View view, std::shared_ptr<const Catalog> catalog)
    : db_{db}, view_{std::move(view)}, catalog_{std::move(catalog)}, log_{db} {}

std::optional<store::Version> State::locate(const Type& type, std::string_view id) {
  if (!cursor_ || cursor_type_ != type.number) cursor_.emplace(db_, view_, type.number);
  cursor_type_ = type.number;
  return cursor_->find(id);
}

Image State::image_at(const Type& type, std::string_view id, store::Position position) {
  const store::LogRecord record = log_.fetch(position);
  if (record.type != type.number || record.id != id || record.op == Op::remove) {
    throw damaged_store("the version index disagrees with the log");
  }
  return live_image(type, record.after, scratch_);
}

MaybeImage State::find(const Type& type, std::string_view id) {
  const auto version = locate(type, id);
  if (!version) return std::nullopt;
  return image_at(type, id, version->position);
}

void State::holders(const Type& type, std::size_t index, std::string_view tuple,
                    const std::function<bool(std::string_view, Image)>& visit) {
  const std::vector<Slot>& slots = type.indexes.at(index);
  std::string held;
  for (const store::Position position :
       store::positions_with(db_, lookup_hash(type.number, slots, tuple))) {
    const store::LogRecord record = log_.fetch(position);
    if (record.type != type.number || !index_tuple(held, Fields{record.after}, slots) ||
        held != tuple) {
      continue;
    }
    const auto current = locate(type, record.id);
    if (!current || current->position != position) continue;
    if (!visit(record.id, live_image(type, record.after, scratch_))) return;
  }
}

void State::send_all(const Type& type, Op op, ChangeSink& sink) {
  for (Scan scan{*this, type}; scan.next();) {
    Change change{&type, op, scan.id(), {}, {}};
    (op == Op::insert ? change.after : change.before) = scan.image();
    sink.change(change);
  }
}

State::Scan::Scan(State& state, const Type& type)
    : state_{state}, type_{type}, cursor_{state.db_, state.view_, type.number} {}

bool State::Scan::next() {
  ticker_.tick();
  if (++at_ >= batch_.size()) {
    read_batch();
    fetch_ahead();
  }
  return !batch_.empty();
}

Image State::Scan::image() {
  const Entry& entry = batch_[at_];
  if (entry.image_size == 0) return state_.image_at(type_, id(), entry.position);
  return {&images_[entry.image_begin], entry.image_size};
}

void State::Scan::read_batch() {
  batch_.clear();
  ids_.clear();
  at_ = 0;
  while (batch_.size() < batch_entities && ids_.size() < batch_id_bytes) {
    const auto version = cursor_.next();
    if (!version) break;
    batch_.push_back({version->position, static_cast<std::uint32_t>(ids_.size()),
                      static_cast<std::uint32_t>(cursor_.id().size())});
    ids_ += cursor_.id();
  }
}

void State::Scan::fetch_ahead() {
  if (batch_.empty()) return;
  // The changes of one commit are in id order already, and the oldest tends to have the most.
  const store::Seq oldest = store::seq_of(std::ranges::min(batch_, {}, &Entry::position).position);
  std::vector<std::pair<store::Position, Entry*>> scattered;
  for (Entry& entry : batch_) {
    if (store::seq_of(entry.position) != oldest) scattered.emplace_back(entry.position, &entry);
  }
  std::ranges::sort(scattered);
  images_.clear();
  for (const auto& [position, entry] : scattered) {
    const Image image = state_.image_at(type_, id_of(*entry), position);
    if (images_.size() + image.size() > batch_image_bytes) return;
    images_.reserve(batch_image_bytes);
    entry->image_begin = static_cast<std::uint32_t>(images_.size());
    entry->image_size = static_cast<std::uint32_t>(image.size());
    images_ += image;
  }
}

void require_state(const store::CommitRow& commit, store::Retention needed) {
  if (commit.retention <= needed) return;
  Error error = gap_at(commit);
  error.hint = "cleanup has reclaimed the graph as it was there; name a later commit";
  throw Error{error};
}

std::map<TypeNumber, std::uint64_t> count_entities(Graph& graph, const store::CommitRow& commit) {
  std::map<TypeNumber, std::uint64_t> counts;
  store::scan_chain(graph.db(), store::view_of(graph.db(), commit), store::Seq::none,
                    [&](const store::CommitRow& step) {
                      for (const store::Run& run : step.runs) {
                        counts[run.type] += run.counts.inserts - run.counts.deletes;
                      }
                      return true;
                    });
  return counts;
}

}  // namespace omnigraph
