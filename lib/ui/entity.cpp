#include <algorithm>
#include <map>
#include <tuple>

#include "lib/format/report/html_changes.hpp"
#include "lib/format/report/label.hpp"
#include "lib/format/width.hpp"
#include "lib/state/state.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/ui/charts.hpp"
#include "lib/ui/entity_rows.hpp"
#include "lib/ui/page.hpp"
#include "lib/value/ids.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph::ui {
namespace {

constexpr std::uint64_t versions_per_page = 50;
constexpr std::size_t edges_per_table = 25;
// Values, versions and edges each get a part of a page.
constexpr std::size_t most_part_bytes = most_row_bytes / 3;

/// Takes an entity's changes, newest first. It shows one page of them, and keeps the numbers of
/// all.
class EntityPast final : public ChangeSink {
 public:
  /// `type` is the entity's at the page's commit. `chosen` may be null.
  EntityPast(const Page& page, const Type& type, const Property* chosen)
      : page_{page}, type_{type}, chosen_{chosen}, skip_{page.query.count("skip")} {}

  void begin_block(const Block& block) override { cause_ = block.cause.value_or(Commit{}); }

  void change(const Change& change) override {
    const Fields before{change.before};
    const Fields after{change.after};
    const auto differs = [&](Slot slot) {
      return change.op != Op::update || before[slot] != after[slot];
    };
    for (const Property& property : type_.properties) {
      if (property.type.is_one_number() && differs(property.slot))
        numbers_[property.slot].push_back(
            {cause_.created_at / 1000, std::string{after[property.slot]}});
    }
    if (chosen_ != nullptr && !differs(chosen_->slot)) return;
    if (count_++ < skip_ || shown_ == versions_per_page || items_.size() > most_part_bytes) return;
    ++shown_;
    items_ +=
        html(R"(<li><div>{0}{1}</div><span class="badge {2}">{2}</span></li>)",
             page_.commit_summary(cause_), differences(change, before, after), name_of(change.op));
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }

  /// The chosen property if it is a number, and else the number that has changed most often.
  [[nodiscard]] Html plot() {
    const Property* plotted = nullptr;
    std::size_t most = 1;
    for (const Property& property : type_.properties) {
      if (chosen_ != nullptr && chosen_ != &property) continue;
      const auto count = static_cast<std::size_t>(std::ranges::count_if(
          numbers_[property.slot], [](const TimedValue& value) { return !value.number.empty(); }));
      if (count > most) std::tie(plotted, most) = std::pair{&property, count};
    }
    if (plotted == nullptr) return {};
    const auto& newest_first = numbers_[plotted->slot];
    return html("<h2>{} over time</h2>{}", plotted->name,
                value_plot(plotted->name, {newest_first.rbegin(), newest_first.rend()}));
  }

  [[nodiscard]] Html list() const {
    const std::uint64_t next = skip_ + shown_;
    return html(
        R"(<ol class="commits">{}</ol>{})", items_,
        page_.paging_links("skip", "Newest", "Older", next < count_ ? std::to_string(next) : ""));
  }

 private:
  [[nodiscard]] Html differences(const Change& change, const Fields& before,
                                 const Fields& after) const {
    Html lines;
    const auto add = [&](std::string_view name, Slot slot, const ValueType& type) {
      if (before[slot] == after[slot] || (chosen_ != nullptr && chosen_->slot != slot)) return;
      lines += html("<dt>{}</dt><dd>{}</dd>", name,
                    change.op == Op::update
                        ? html_difference(before[slot], after[slot], type)
                        : html_value((change.op == Op::insert ? after : before)[slot], type));
    };
    if (type_.kind == Kind::edge) {
      add("from", from_slot, {});
      add("to", to_slot, {});
    }
    for (const Property* property : change.type->declared_order())
      add(property->name, property->slot, property->type);
    if (change.op == Op::update || chosen_ != nullptr) return html("<dl>{}</dl>", lines);
    return html("<details><summary>Values</summary><dl>{}</dl></details>", lines);
  }

  const Page& page_;
  const Type& type_;
  const Property* chosen_;
  std::uint64_t skip_;
  Commit cause_;
  std::uint64_t count_ = 0;
  std::uint64_t shown_ = 0;
  Html items_;
  std::map<Slot, std::vector<TimedValue>> numbers_;
};

Html values_with_blame(const Page& page, const Catalog& catalog, const Type& type,
                       const EntityRequest& request) {
  const Blame blame = blame_entity(page.graph, request);
  Html rows;
  const auto add = [&](const Html& name, const BlameLine& line, const Html& value) {
    const Html cause =
        line.cause
            ? html(R"({} <span class="muted">{} {}</span>)", page.commit_link(line.cause->id),
                   time_of(line.cause->created_at), excerpt(line.cause->actor.value_or(""), 40))
            : html(R"(<span class="muted">reclaimed</span>)");
    rows += html(R"(<tr aria-current="{}"><th scope="row"><div class="cell">{}</div></th>)"
                 R"(<td class="whole">{}</td><td class="cause">{}</td></tr>)",
                 line.property == page.query["property"] ? "true" : "false", name, value, cause);
  };
  if (type.kind == Kind::edge) {
    for (const Slot end : {from_slot, to_slot}) {
      const BlameLine& line = blame.lines.at(end);
      add(html("{}", end == from_slot ? "from" : "to"), line,
          end_link(page, catalog, type, end, line.value));
    }
  }
  for (const Property* property : type.declared_order()) {
    const auto line = std::ranges::find(blame.lines, property->name, &BlameLine::property);
    if (line == blame.lines.end()) continue;
    const bool whole = rows.size() + line->value.size() * 2 < most_part_bytes;
    add(link(page.entity_url(type, request.id, page.query["at"], property->name), property->name),
        *line, html_value(line->value, property->type, whole));
  }
  return html(R"(<h2>Values</h2><div class="values">{}</div>)",
              row_table(html("<th>Property</th><th>Value</th><th>Last set by</th>"), rows));
}

Html edges_of(const Page& page, State& state, const Type& node, const std::string& id) {
  Html tables;
  for (const auto& [edge, end] : state.catalog().edges_at(node)) {
    EntityRows rows{page, state.catalog(), *edge};
    bool more = false;
    state.holders(*edge, end, json_string(id), [&](std::string_view edge_id, Image image) {
      more = rows.count() == edges_per_table || tables.size() + rows.bytes() > most_part_bytes;
      if (!more) rows.add(edge_id, image);
      return !more;
    });
    if (rows.count() == 0 && !more) continue;
    const std::string condition =
        fmt::format("{} = {}", end == from_slot ? "@src" : "@dst", spelled_string(id));
    const Query all = query_for(*edge).with("at", page.query["at"]).with("where", condition);
    tables +=
        html(R"(<h3>{} <span class="muted">{}</span></h3>{}{})", edge->name,
             end == from_slot ? "outgoing" : "incoming", rows.count() > 0 ? rows.table() : Html{},
             pager({{"All of them", more ? page.url("table", all) : ""}}));
  }
  return tables.empty() ? tables : html("<h2>Edges</h2>{}", tables);
}

}  // namespace

void show_entity(Page& page) {
  const store::CommitRow commit = page.commit_named_by("at");
  require_state(commit);
  State state{page.tx, commit};
  const Type& type = page.type_in(state.catalog());
  const std::string id = canonical_id(type, page.query["id"]);
  const std::string at = page.query["at"];
  const MaybeImage image = state.find(type, id);
  const std::string label = image ? label_of(type, Fields{*image}) : "";
  page.title = excerpt(id);
  page.body += html(R"(<p class="muted crumb">{}</p><h1>{} <span class="muted">{}</span></h1>)",
                    link(page.table_url(type, at), type.name), id, label);
  if (!at.empty()) {
    page.body += html(R"(<p class="muted">As it was at {}. {}</p>)", page.dated_link(commit),
                      link(page.url_with("at", ""), "See it now"));
  }

  EntityRequest request{
      .type = type.name, .id = id, .branch = page.branch, .only_type = type.number};
  request.at = commit.id;
  const Property* chosen = type.find_property(page.query["property"]);
  EntityPast versions{page, type, chosen};
  const bool complete = entity_history(page.graph, request, versions);
  if (image) {
    page.body += values_with_blame(page, state.catalog(), type, request);
  } else if (versions.count() > 0) {
    page.body +=
        notice("This entity is deleted.", html("Its last values are with the delete, below."));
  } else {
    throw Error{ErrorKind::not_found,
                !complete    ? "no entity has this id, and cleanup may have reclaimed its history"
                : at.empty() ? "no entity ever had this id here"
                             : "no entity had this id yet",
                "search its table, or choose another commit or branch"};
  }
  page.body += versions.plot();
  page.body += html("<h2>{}{}</h2>", grouped(versions.count(), "version"),
                    chosen != nullptr ? " of " + chosen->name : "");
  if (chosen != nullptr)
    page.body += html("<p>{}</p>",
                      link(page.entity_url(type, id, at), "Show the versions of all properties"));
  page.body += versions.list();
  if (!complete)
    page.body += html(R"(<p class="muted">Cleanup has reclaimed earlier versions.</p>)");
  if (type.kind == Kind::node) page.body += edges_of(page, state, type, id);
}

}  // namespace omnigraph::ui
