#include "lib/write/change_pipeline.hpp"

#include <algorithm>

#include "lib/io/parallel.hpp"
#include "lib/value/index_hash.hpp"
#include "store/index/holders.hpp"
#include "store/index/lookups.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t holder_memory = std::size_t{48} << 20;
constexpr std::size_t pipeline_batch_bytes = std::size_t{512} << 10;
constexpr std::size_t hash_bytes = 6;
constexpr std::size_t type_bytes = 3;

// Visits the records of a batch, each with its line.
template <class Visit>
void each_in_batch(std::string_view batch, store::Seq seq, Visit visit) {
  for (ByteReader reader{batch}; !reader.empty();) {
    const store::LogRecord record = store::read_record(reader, seq);
    visit(record, reader.varint());
  }
}

}  // namespace

ChangePipeline::ChangePipeline(store::Database& db, store::Seq seq, const Catalog& old,
                               const Catalog& catalog, Problems& problems)
    : db_{db},
      seq_{seq},
      catalog_{catalog},
      new_rules_(catalog.lineages().size()),
      renew_holders_{store::any_lookups(db)},
      holders_{holder_memory},
      constraints_{catalog, problems} {
  if (&old == &catalog) return;
  for (const Type* type : catalog.change_order()) {
    if (const Type* earlier = old.find(*type))
      new_rules_[static_cast<std::size_t>(type->number)] = {*earlier, *type};
  }
}

void ChangePipeline::add(const store::LogRecord& record, std::uint64_t line) {
  store::append_record(batch_, record);
  append_varint(batch_, line);
  if (batch_.size() < pipeline_batch_bytes) return;
  wait_for(packing_);
  wait_for(checking_);
  const std::vector<store::Chunk> packed = packer_.take();
  batch_.swap(handed_over_);
  batch_.clear();
  packing_ = std::async(std::launch::async, [this] { pack(handed_over_); });
  checking_ = std::async(std::launch::async, [this] { check(handed_over_); });
  store::insert_chunks(db_, packed);
}

void ChangePipeline::pack(std::string_view batch) {
  each_in_batch(batch, seq_,
                [&](const store::LogRecord& record, std::uint64_t) { packer_.add(record); });
}

void ChangePipeline::check(std::string_view batch) {
  each_in_batch(batch, seq_, [&](const store::LogRecord& record, std::uint64_t line) {
    const Change change{&catalog_.at(record.type), record.op, record.id, record.before,
                        record.after};
    digest_.change(change);
    observe(change, line);
  });
}

void ChangePipeline::observe(const Change& change, std::uint64_t line) {
  const Type& type = *change.type;
  const NewRules& rules = new_rules_[static_cast<std::size_t>(type.number)];
  before_.split(change.before);
  after_.split(change.after);
  held_before_.clear();
  held_after_.clear();
  for (const std::vector<Slot>& slots : type.indexes) {
    if (index_tuple(tuple_, before_, slots))
      held_before_.push_back(lookup_hash(type.number, slots, tuple_));
    if (index_tuple(tuple_, after_, slots))
      held_after_.push_back(lookup_hash(type.number, slots, tuple_));
  }
  // By hash and not by index, since two values of one entity that share a hash share a row.
  for (const std::int64_t hash : held_before_) {
    if (std::ranges::count(held_after_, hash) == 0) note_holder(false, hash, change);
  }
  for (const std::int64_t hash : held_after_) {
    if (renew_holders_ || !rules.indexes.empty() || std::ranges::count(held_before_, hash) == 0)
      note_holder(true, hash, change);
  }
  constraints_.observe(change, before_, after_, rules, line);
}

void ChangePipeline::note_holder(bool begins, std::int64_t hash, const Change& change) {
  key_.clear();
  append_fixed(key_, static_cast<std::uint64_t>(hash), hash_bytes);
  append_fixed(key_, static_cast<std::uint64_t>(change.type->number), type_bytes);
  key_ += change.id;
  holders_.add(key_, begins ? "+" : "");
}

std::string ChangePipeline::finish_log() {
  wait_for(packing_);
  wait_for(checking_);
  pack(batch_);
  check(batch_);
  packer_.cut();
  store::insert_chunks(db_, packer_.take());
  return digest_.finish();
}

void ChangePipeline::finish(const CheckedStates& states) {
  for (const Type* type : catalog_.change_order()) {
    if (!new_rules_[static_cast<std::size_t>(type->number)].any()) continue;
    activity::begin("checking entities");
    for (State::Scan scan{states.result, *type}; scan.next();) {
      if (store::seq_of(scan.position()) == seq_) continue;
      const Image image = scan.image();
      observe({type, Op::update, scan.id(), image, image}, 0);
    }
  }
  if (!handed_over_.empty())
    checking_ = std::async(std::launch::async, [this] { constraints_.prepare(); });
  store_holders(*states.commit);
  wait_for(checking_);
  constraints_.finish(states);
}

void ChangePipeline::store_holders(const store::CommitRow& commit) {
  activity::begin("indexing");
  store::HolderWriter writer{db_, commit.lane, commit.seq};
  for (auto reader = holders_.read(); reader.next();) {
    ByteReader key{reader.key()};
    const auto hash = static_cast<std::int64_t>(key.fixed(hash_bytes));
    const auto type = static_cast<TypeNumber>(key.fixed(type_bytes));
    reader.value().empty() ? writer.end(hash, type, key.rest())
                           : writer.begin(hash, type, key.rest());
  }
  writer.flush();
}

}  // namespace omnigraph
