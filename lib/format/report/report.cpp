#include "lib/format/report/report.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "lib/format/report/pairs.hpp"
#include "lib/format/writers.hpp"
#include "lib/state/transaction.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/time.hpp"
#include "lib/text/ulid.hpp"
#include "store/base/bytes.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph {
namespace {

/// Past this, the rows of a type with no key are paired in batches.
constexpr std::size_t most_waiting_bytes = std::size_t{64} << 20;

std::size_t index_of(RowGroup group) {
  return static_cast<std::size_t>(group);
}

}  // namespace

TypeLayout::TypeLayout(Type shown)
    : type{std::move(shown)}, label{label_property(type)}, columns{ends_and_properties(type)} {
  std::erase_if(columns, [&](const Property* column) {
    return !is_end(type, *column) && std::ranges::count(type.key, column->slot) > 0;
  });
}

std::vector<const Property*> ReportRow::columns(bool all) const {
  std::vector<const Property*> shown = layout->columns;
  std::erase_if(shown, [&](const Property* column) {
    return !shows(*column) || (!all && (column == layout->label || is_end(layout->type, *column)));
  });
  return shown;
}

std::vector<Difference> ReportRow::cell(const Property& column, const Cuts& cuts) const {
  const Scalar scalar = column.type.scalar;
  if (compares()) return differences(before[column.slot], after[column.slot], scalar, cuts);
  return {{"", {value_fragment(newest()[column.slot], scalar, cuts.value)}}};
}

BlockReport::BlockReport(const Block& block, Graph* graph, std::uint64_t most_rows)
    : block_{block}, graph_{graph}, most_rows_{most_rows}, end_labels_{block, graph} {}

void BlockReport::add(const Change& change) {
  summary_.count(change);
  const Type& type = *change.type;
  const bool new_section = layouts_.empty() || layouts_.back().type.id != type.id;
  if (new_section || last_type_ != &type) {
    settle_pairs();
    layouts_.emplace_back(type);
    last_type_ = &type;
  }
  if (new_section) {
    Section& section = sections_.emplace_back(Section{&layouts_.back()});
    std::ranges::transform(spools_, section.places.begin(), &Spool::end);
  }
  if (most_rows_ > 0) end_labels_.notice(change, layouts_.back().label);

  const bool inserted = change.op == Op::insert;
  // With no catalog, a type's key is not known.
  const bool may_pair = type.key.empty() && block_.catalog && !block_.snapshot && most_rows_ > 0;
  if (change.op == Op::update) {
    keep(RowGroup::updated, change.id, change.before, change.after);
  } else if (!may_pair) {
    keep(inserted ? RowGroup::inserted : RowGroup::deleted, change.id, change.before, change.after);
  } else {
    const Image image = inserted ? change.after : change.before;
    (inserted ? inserted_ : deleted_).push_back({std::string{change.id}, std::string{image}});
    constexpr std::size_t row_overhead = 256;
    waiting_bytes_ += change.id.size() + image.size() + row_overhead +
                      2 * sizeof(std::string_view) * type.slot_count;
    if (waiting_bytes_ > most_waiting_bytes) settle_pairs();
  }
}

void BlockReport::close() {
  settle_pairs();
  types_ = summary_.take();
}

void BlockReport::keep(RowGroup group, std::string_view id, Image before, Image after,
                       std::string_view replaced_id) {
  if (sections_.back().counts.at(index_of(group))++ >= most_rows_) return;
  record_.clear();
  append_varint(record_, layouts_.size() - 1);
  for (const std::string_view part : {id, replaced_id, before, after}) append_sized(record_, part);
  spools_.at(index_of(group)).add(record_);
}

void BlockReport::settle_pairs() {
  if (std::exchange(waiting_bytes_, 0) == 0) return;
  const std::vector<WaitingRow> deleted = std::exchange(deleted_, {});
  const std::vector<WaitingRow> inserted = std::exchange(inserted_, {});
  const auto fields_of = [](const std::vector<WaitingRow>& rows) {
    return vector_of(rows, [](const WaitingRow& row) { return Fields{row.image}; });
  };
  std::vector<bool> old_paired(deleted.size());
  std::vector<bool> new_paired(inserted.size());
  for (const auto& [old, now] :
       pair_rows(fields_of(deleted), fields_of(inserted), layouts_.back().type)) {
    keep(RowGroup::replaced, inserted[now].id, deleted[old].image, inserted[now].image,
         deleted[old].id);
    old_paired[old] = true;
    new_paired[now] = true;
  }
  for (std::size_t i = 0; i < inserted.size(); ++i) {
    if (!new_paired[i]) keep(RowGroup::inserted, inserted[i].id, {}, inserted[i].image);
  }
  for (std::size_t i = 0; i < deleted.size(); ++i) {
    if (!old_paired[i]) keep(RowGroup::deleted, deleted[i].id, deleted[i].image, {});
  }
}

std::string BlockReport::period() const {
  if (block_.cause) return readable_time(block_.cause->created_at);
  if (!block_.from_id || !block_.to_id) return "";
  const auto between = [](const std::string& from, const std::string& to) {
    return shortened(from, any_width).append(arrow_text).append(shortened(to, any_width));
  };
  if (graph_ != nullptr) {
    Reading tx{*graph_};
    const auto from = tx.find_commit(*block_.from_id);
    const auto to = tx.find_commit(*block_.to_id);
    if (from && to) {
      const std::string first_day = date_text(from->created_at / 1000);
      const std::string last_day = date_text(to->created_at / 1000);
      if (first_day != last_day) return between(first_day, last_day);
      return between(readable_time(from->created_at), readable_time(to->created_at));
    }
  }
  return between(*block_.from_id, *block_.to_id);
}

std::vector<std::string> BlockReport::schema_notes() const {
  std::vector<std::string> notes;
  notes.reserve(block_.renamed_types.size() + block_.schema_changes.size());
  for (const Rename& rename : block_.renamed_types) {
    if (!has_step_for(block_, rename))
      notes.push_back(fmt::format("rename type {} -> {}", rename.from, rename.to));
  }
  for (const SchemaStep& step : block_.schema_changes) notes.push_back(step.text());
  return notes;
}

// How many of a type's first `rows` rows are in the group, when the groups take turns.
std::uint64_t BlockReport::share(std::size_t type, RowGroup group, std::uint64_t rows) const {
  auto left = sections_[type].counts;
  while (rows > 0) {
    const auto open = static_cast<std::uint64_t>(
        std::ranges::count_if(left, [](std::uint64_t count) { return count > 0; }));
    if (open == 0) break;
    std::uint64_t turns = std::max<std::uint64_t>(rows / open, 1);
    for (const std::uint64_t count : left) turns = count > 0 ? std::min(turns, count) : turns;
    for (std::uint64_t& count : left) {
      const std::uint64_t taken = std::min({turns, count, rows});
      count -= taken;
      rows -= taken;
    }
  }
  return sections_[type].counts.at(index_of(group)) - left.at(index_of(group));
}

std::uint64_t BlockReport::count(std::size_t type, RowGroup group, RowWindow window) const {
  return share(type, group, window.end()) - share(type, group, window.skip);
}

std::uint64_t BlockReport::rows_after(std::size_t type, RowWindow window) const {
  const auto& counts = sections_[type].counts;
  const std::uint64_t all = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
  return all - std::min(all, window.end());
}

void BlockReport::rows(std::size_t type, RowGroup group, RowWindow window,
                       const RowVisitor& visit) const {
  ReportRow row{.group = group};
  std::uint64_t skip = share(type, group, window.skip);
  spools_.at(index_of(group))
      .read(sections_[type].places.at(index_of(group)), share(type, group, window.end()),
            [&](std::string_view record) {
              if (skip > 0) {
                --skip;
                return;
              }
              ByteReader parts{record};
              row.layout = &layouts_[parts.varint()];
              row.id = parts.sized();
              row.replaced_id = parts.sized();
              row.before.split(parts.sized());
              row.after.split(parts.sized());
              visit(row);
            });
}

Phrase BlockReport::caption(const ReportRow& row) {
  const Type& type = row.layout->type;
  Phrase caption;
  if (type.kind == Kind::edge) {
    append_end(caption, type, from_slot, row.newest());
    append(caption, Mark::arrow, arrow_text);
    append_end(caption, type, to_slot, row.newest());
  }
  const std::string label = label_of(row.layout->label, row.newest());
  if (!label.empty() && label != row.id)
    append(caption, Mark::plain, (caption.empty() ? "" : ": ") + label);
  return caption;
}

void BlockReport::append_end(Phrase& phrase, const Type& edge, Slot end, const Fields& fields) {
  const std::string id = unquote(fields[end]);
  const std::string label = end_labels_.find(edge, end, id);
  append(phrase, Mark::plain, shortened(id, Cuts{}.value));
  if (label.empty() || label == id) return;
  append(phrase, Mark::aside, " (");
  append(phrase, Mark::plain, label);
  append(phrase, Mark::aside, ")");
}

std::string shown_id(const Type& type, std::string_view id, std::size_t columns) {
  const bool generated =
      type.key.empty() && id.size() == ulid_length &&
      id.find_first_not_of("0123456789ABCDEFGHJKMNPQRSTVWXYZ") == std::string_view::npos;
  return generated && columns != any_width ? std::string{ellipsis} + short_id(id)
                                           : shortened(id, columns);
}

void ReportWriter::begin_block(const Block& block) {
  report_ = std::make_unique<BlockReport>(block, graph_ ? graph_() : nullptr, most_rows_);
}

void ReportWriter::end_block() {
  const std::unique_ptr<BlockReport> report = std::move(report_);
  report->close();
  write(*report);
}

std::string subject_of(const Commit& commit, std::size_t columns) {
  const std::string message = commit.message.value_or("");
  return shortened(message.substr(0, message.find('\n')), columns);
}

std::string short_id(std::string_view commit_id) {
  constexpr std::size_t length = 8;
  return shortened(commit_id.substr(commit_id.size() - std::min(length, commit_id.size())), length);
}

std::uint64_t most_that_fit(std::uint64_t least, std::uint64_t most, std::size_t budget,
                            const std::function<std::size_t(std::uint64_t)>& size_with) {
  while (true) {
    const std::size_t size = size_with(most);
    if (size <= budget || most <= least) return most;
    // The size may not follow the number at first, so each round takes off a tenth at least.
    const double part = std::min(static_cast<double>(budget) / static_cast<double>(size), 0.9);
    most =
        std::clamp(static_cast<std::uint64_t>(static_cast<double>(most) * part), least, most - 1);
  }
}

}  // namespace omnigraph
