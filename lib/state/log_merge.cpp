#include "lib/state/log_merge.hpp"

#include <algorithm>
#include <bit>

#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

using Words = store::PositionSet::Words;

constexpr std::size_t most_read_in_place = 128;
constexpr std::size_t scattered_memory = std::size_t{8} << 20;
constexpr std::size_t large_image_bytes = std::size_t{64} << 10;

std::vector<Words> words_by_commit(Words words) {
  std::vector<Words> commits;
  while (!words.empty()) {
    const store::Seq seq = store::seq_of(words.front().first);
    const auto end = std::ranges::find_if(
        words, [&](const auto& word) { return store::seq_of(word.first) != seq; });
    commits.emplace_back(words.begin(), end);
    words = {end, words.end()};
  }
  return commits;
}

}  // namespace

/// The wanted records of one commit.
class LogMerge::CommitRecords final : public Source {
 public:
  CommitRecords(Reading& tx, TypeNumber type, Words words, std::string_view from)
      : tx_{tx},
        type_{type},
        words_{words},
        next_{words.front().first + std::countr_zero(words.front().bits)},
        scan_{std::make_unique<store::LogScan>(tx.db())} {
    if (!from.empty()) skip_to(from);
  }

  void allow_reading_ahead() { scan_->allow_reading_ahead(); }

  bool advance() override {
    store::LogRecord record;
    while (const auto wanted = store::first_from(words_, next_)) {
      scan_->seek(*wanted);
      const bool found = scan_->next(record);
      if (!found || record.position != *wanted) require_reclaimed(store::seq_of(*wanted));
      if (!found) return false;
      next_ = record.position;
      if (next_ != *wanted) continue;
      if (record.type != type_) throw damaged_store("an index disagrees with the log");
      next_ = next_ + 1;
      hold(record);
      return true;
    }
    return false;
  }

 private:
  void skip_to(std::string_view from) {
    const auto& [first, bits] = words_.back();
    store::LogRecord record;
    for (store::Position end = first + (64 - std::countl_zero(bits)); next_ < end;) {
      const store::Position middle = next_ + (end - next_) / 2;
      scan_->seek(middle);
      if (scan_->next(record) && record.type == type_ && record.id < from) {
        next_ = record.position + 1;
      } else {
        end = middle;
      }
    }
  }

  void hold(const store::LogRecord& record) {
    id = record.id;
    position = record.position;
    deleted = record.op == Op::remove;
    after = record.after;
    if (scan_->held_bytes() <= large_image_bytes) return;
    id = large_id_ = record.id;
    after.reset();
    scan_ = std::make_unique<store::LogScan>(tx_.db());
  }

  void require_reclaimed(store::Seq seq) {
    reclaimed_ = reclaimed_ || tx_.commit_at(seq).reclaimed();
    if (!reclaimed_) throw damaged_store("a change is missing from the log");
  }

  Reading& tx_;
  TypeNumber type_;
  Words words_;
  store::Position next_;
  std::unique_ptr<store::LogScan> scan_;
  std::string large_id_;
  bool reclaimed_ = false;
};

/// The records of all other commits.
class LogMerge::Sorted final : public Source {
 public:
  static void add(Sorter& sorter, const Source& source, Want want, std::string& value) {
    const bool with_image = want == Want::images && source.after;
    value.clear();
    append_fixed(value, ~static_cast<std::uint64_t>(source.position));  // newest first
    value += source.deleted ? 'd' : with_image ? 'i' : '-';
    if (with_image) value += source.after.value_or("");
    sorter.add(source.id, value);
  }

  explicit Sorted(Sorter& sorter) : reader_{sorter.read()} {}

  bool advance() override {
    if (!reader_.next()) return false;
    ByteReader value{reader_.value()};
    id = reader_.key();
    position = static_cast<store::Position>(~value.fixed());
    const char form = value.take(1)[0];
    deleted = form == 'd';
    after = form == 'i' ? std::optional{value.rest()} : std::nullopt;
    return true;
  }

 private:
  Sorter::Reader reader_;
};

LogMerge::LogMerge(Reading& tx, TypeNumber type, store::PositionSet positions, Want want,
                   std::string_view from)
    : positions_{std::move(positions)}, sorter_{scattered_memory}, large_{tx.db()} {
  std::vector<Words> commits = words_by_commit(positions_.words());
  // Once there is a sort, the tiny commits are cheaper in it than in the heap.
  std::ranges::stable_sort(commits, std::greater{}, &Words::size);
  const bool few = commits.size() <= most_read_in_place;
  activity::Ticker ticker;
  std::string value;
  for (const Words words : commits) {
    auto records = std::make_unique<CommitRecords>(tx, type, words, from);
    if (heap_.size() < most_read_in_place && (few || words.size() > 2)) {
      if (heap_.empty()) records->allow_reading_ahead();
      heap_.push_back(std::move(records));
      continue;
    }
    for (; records->advance(); ticker.tick()) Sorted::add(sorter_, *records, want, value);
  }
  if (sorter_.size() > 0) heap_.push_back(std::make_unique<Sorted>(sorter_));
}

bool LogMerge::Source::follows(const Source& other) const {
  const int order = id.compare(other.id);
  return order != 0 ? order > 0 : position < other.position;
}

bool LogMerge::next() {
  if (!std::exchange(started_, true)) start_merge(heap_);
  while (!heap_.empty() && heap_.front()->id == id_) advance_front(heap_);
  if (heap_.empty()) return false;
  id_ = heap_.front()->id;
  return true;
}

std::string_view LogMerge::after_image() {
  if (const auto& held = heap_.front()->after) return *held;
  store::LogRecord record;
  large_.seek(position());
  if (!large_.next(record)) throw damaged_store("a change is missing from the log");
  return record.after;
}

}  // namespace omnigraph
