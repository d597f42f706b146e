#include "lib/format/report/html_changes.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "lib/format/writers.hpp"
#include "lib/text/json_text.hpp"

namespace omnigraph {
namespace {

Html html_phrase(const Phrase& phrase) {
  Html markup;
  for (const auto& [mark, text] : phrase) {
    if (mark == Mark::plain) {
      markup += html("{}", text);
    } else if (mark == Mark::aside || mark == Mark::arrow) {
      markup += html(R"(<span class="muted">{}</span>)", text);
    } else {
      const bool gone = mark == Mark::before || mark == Mark::removed;
      markup += html("<{0}>{1}</{0}>", gone ? "del" : "ins", text);
    }
  }
  return markup;
}

Html html_of_differences(const std::vector<Difference>& found) {
  Html lines;
  for (const auto& [path, phrase] : found) {
    if (!lines.empty()) lines += html("<br>");
    if (!path.empty()) lines += html(R"(<span class="muted">{}:</span> )", path);
    lines += html_phrase(phrase);
  }
  return lines;
}

template <class Link, class... Args>
Html linked(const Html& content, const Link& link, const Args&... args) {
  const std::string url = link ? link(args...) : "";
  return url.empty() ? content : html(R"(<a href="{}">{}</a>)", url, content);
}

/// Writes one block without its heading, piece by piece. It ignores `options.max_bytes`.
class HtmlPage {
 public:
  HtmlPage(BlockReport& report, const HtmlOptions& options, std::function<void(const Html&)> emit)
      : report_{report},
        options_{options},
        links_{options.links},
        emit_{std::move(emit)},
        window_{options.skip_rows, options.max_rows},
        cuts_{cuts_for(options.full)} {}

  void write() {
    write_schema_notes();
    if (report_.types().empty()) {
      emit_(html("<p class=\"card muted\">No rows changed.</p>\n"));
      return;
    }
    write_summary();
    for (std::size_t type = 0; type < report_.types().size() && window_.most > 0; ++type) {
      const auto has_rows = [&](RowGroup group) { return report_.count(type, group, window_) > 0; };
      if (std::ranges::none_of(row_groups, has_rows)) continue;
      const Type& shown = report_.layout_of(type).type;
      emit_(html("<h2>{}</h2>\n", linked(html("{}", shown.name), links_.type, shown)));
      for (const RowGroup group : row_groups) {
        if (has_rows(group)) write_table(type, group);
      }
      if (const std::uint64_t rest = report_.rows_after(type, window_); rest > 0) {
        emit_(html("<p class=\"notice\">{}</p>\n",
                   linked(html("And {}, not shown here.", grouped(rest, "more row")), links_.more,
                          shown)));
      }
    }
  }

 private:
  struct Column {
    const Property* property;
    bool unchanged;
  };

  void write_schema_notes() {
    Html items;
    for (const std::string& note : report_.schema_notes()) items += html("<li>{}</li>", note);
    if (items.empty()) return;
    emit_(html("<div class=\"notice\"><strong>The schema changes</strong><ul>{}</ul></div>\n",
               items));
  }

  void write_summary() {
    emit_(html("<div class=\"card summary\"><table aria-label=\"Summary\">\n"));
    for (std::size_t index = 0; index < report_.types().size(); ++index) {
      const TypeSummary& summary = report_.types()[index];
      const Type& type = report_.layout_of(index).type;
      Html rows =
          html("<tr class=\"type\"><th scope=\"row\">{}</th><td colspan=\"2\">{}</td></tr>\n",
               linked(html("{}", summary.name), links_.type, type), html_counts(summary.counts));
      for (const auto& [name, scalar, updates, commonest] : summary.properties) {
        Html transitions;
        for (const auto& [before, after, count] : commonest) {
          transitions += html(R"(<div>{}<span class="muted">, {}</span></div>)",
                              html_of_differences(differences(before, after, scalar, cuts_)),
                              grouped(count, "row"));
        }
        const Html title = html("{}", name);
        rows +=
            html("<tr><th scope=\"row\">{}</th><td class=\"counts\">{}</td><td>{}</td></tr>\n",
                 type.find_property(name) == nullptr ? title
                                                     : linked(title, links_.property, type, name),
                 grouped(updates, "update"), transitions);
      }
      emit_(html("<tbody>{}</tbody>\n", rows));
    }
    emit_(html("</table></div>\n"));
  }

  // The label and an edge's ends come first. A column with nothing to show is folded away, or
  // left out if it has no value at all.
  std::vector<Column> columns_of(std::size_t type, RowGroup group) {
    std::set<std::string_view> shown;
    std::set<std::string_view> filled;
    report_.rows(type, group, window_, [&](const ReportRow& row) {
      for (const Property* column : row.layout->columns) {
        if (row.shows(*column)) shown.insert(column->name);
        if (!row.newest()[column->slot].empty()) filled.insert(column->name);
      }
    });
    const TypeLayout& layout = report_.layout_of(type);
    std::vector<Column> columns;
    auto leading = std::ptrdiff_t{0};
    for (const Property* column : layout.columns) {
      if (!shown.contains(column->name) && !filled.contains(column->name)) continue;
      if (column == layout.label || is_end(layout.type, *column)) {
        columns.insert(columns.begin() + leading++, {column, false});
      } else if (shown.contains(column->name) || !options_.unstyled) {
        columns.push_back({column, !shown.contains(column->name)});
      }
    }
    return columns;
  }

  static Html class_of(const Column& column, bool same) {
    std::string names = column.property->type.is_one_number() ? " num" : "";
    names += column.unchanged ? " unchanged" : "";
    names += same ? " same" : "";
    return names.empty() ? Html{} : html(R"( class="{}")", names.substr(1));
  }

  void write_table(std::size_t type, RowGroup group) {
    constexpr std::array titles{"Inserted", "Deleted", "Replaced, but for one cell", "Updated"};
    constexpr std::array ops{"insert", "delete", "update", "update"};
    const char* title = titles.at(static_cast<std::size_t>(group));
    const char* op = ops.at(static_cast<std::size_t>(group));
    const Type& shown = report_.layout_of(type).type;
    const std::uint64_t all = report_.count(type, group);
    const std::uint64_t here = report_.count(type, group, window_);
    emit_(html("<h3>{} <span class=\"badge {}\">{}{}</span></h3>\n", title, op,
               here < all ? grouped(here) + " of " : "", grouped(all)));
    const std::vector<Column> columns = columns_of(type, group);
    if (const auto folded = std::ranges::count(columns, true, &Column::unchanged); folded > 0) {
      emit_(html("<details class=\"fold\"><summary>{}</summary></details>\n",
                 grouped(static_cast<std::uint64_t>(folded), "unchanged column")));
    }
    const Property* key = shown.key.size() == 1 ? shown.property_at(shown.key[0]) : nullptr;
    Html header = html(R"(<th scope="col">{}</th>)", key != nullptr ? key->name : "Id");
    for (const Column& column : columns) {
      const Property& property = *column.property;
      const char* end = property.slot == from_slot ? "From" : "To";
      header += html(R"(<th scope="col"{}>{}</th>)", class_of(column, false),
                     is_end(shown, property) ? end : property.name);
    }
    emit_(html(R"(<div class="scroll" tabindex="0" role="region" aria-label="{}: {}">)"
               "<table class=\"rows\">\n<thead><tr>{}</tr></thead><tbody>\n",
               shown.name, title, header));
    report_.rows(type, group, window_, [&](const ReportRow& row) { write_row(row, columns); });
    emit_(html("</tbody></table></div>\n"));
  }

  void write_row(const ReportRow& row, const std::vector<Column>& columns) {
    const Type& type = row.layout->type;
    const auto id = [&](std::string_view text) {
      return linked(html("{}", shown_id(type, text, cuts_.value)), links_.entity, type, text, "");
    };
    const Html ids = row.group == RowGroup::replaced
                         ? html("<del>{}</del><br>{}", id(row.replaced_id), id(row.id))
                         : id(row.id);
    Html cells = html(R"(<th scope="row"><div class="cell">{}</div></th>)", ids);
    for (const Column& column : columns) {
      // A row may have another shape than the first of its type.
      const Property* property = is_end(type, *column.property)
                                     ? column.property
                                     : type.find_property(column.property->name);
      const bool same = row.compares() && (property == nullptr || !row.shows(*property));
      const Html content = property == nullptr ? Html{} : cell_of(row, *property);
      cells += html("<td{}>{}</td>", class_of(column, same && property != row.layout->label),
                    content.empty() ? content : html(R"(<div class="cell">{}</div>)", content));
    }
    emit_(html("<tr>{}</tr>\n", cells));
  }

  Html cell_of(const ReportRow& row, const Property& property) {
    const Type& type = row.layout->type;
    const bool changed = row.compares() && row.shows(property);
    if (is_end(type, property)) {
      const auto end = [&](const Fields& fields) {
        Phrase phrase;
        report_.append_end(phrase, type, property.slot, fields);
        const Html node = html_phrase(phrase);
        const Type* end_type = report_.end_type(type, property.slot);
        return end_type == nullptr
                   ? node
                   : linked(node, links_.entity, *end_type, unquote(fields[property.slot]), "");
      };
      return changed ? html("<del>{}</del> → <ins>{}</ins>", end(row.before), end(row.after))
                     : end(row.newest());
    }
    const std::string_view value = row.newest()[property.slot];
    if (!changed && value.empty()) return {};
    return linked(changed ? html_of_differences(row.cell(property, cuts_))
                          : html_value(value, property.type, options_.full),
                  links_.entity, type, row.id, property.name);
  }

  BlockReport& report_;
  const HtmlOptions& options_;
  const HtmlLinks& links_;
  std::function<void(const Html&)> emit_;
  RowWindow window_;
  Cuts cuts_;
};

class HtmlWriter final : public ReportWriter {
 public:
  HtmlWriter(Output& out, const WriterOptions& options)
      : ReportWriter{options.graph, options.stat ? 0 : options.max_rows},
        out_{out},
        options_{.max_rows = options.stat ? 0 : options.max_rows, .full = options.full} {}

  void finish(const Trailer& /*trailer*/) override {
    if (!begun_) out_ << html_document_start("No new commits").str() << "<h1>No new commits</h1>\n";
    out_ << html_document_end().str();
  }

 private:
  void write(BlockReport& report) override {
    const Block& block = report.block();
    const std::string period = report.period();
    std::string title = period.empty() ? "Changes" : "Changes: " + period;
    Html facts;
    if (block.cause) {
      const Commit& commit = *block.cause;
      const std::string subject = subject_of(commit, cuts_for(options_.full).value);
      title = subject.empty() ? "Commit " + short_id(commit.id) : subject;
      facts = html(R"({}{} · on {} · <span class="mono">{}</span>)", period,
                   commit.actor ? " · by " + *commit.actor : "", commit.branch, commit.id);
    }
    if (!std::exchange(begun_, true)) out_ << html_document_start(title).str();
    out_ << html("<h1>{}</h1>\n", title).str();
    if (!facts.empty()) out_ << html("<p class=\"muted\">{}</p>\n", facts).str();
    HtmlPage{report, options_, [&](const Html& piece) { out_ << piece.str(); }}.write();
  }

  Output& out_;
  HtmlOptions options_;
  bool begun_ = false;
};

}  // namespace

HtmlChanges::HtmlChanges(HtmlOptions options)
    : ReportWriter{[graph = options.graph] { return graph; },
                   RowWindow{options.skip_rows, options.max_rows}.end()},
      options_{std::move(options)} {}

void HtmlChanges::write(BlockReport& report) {
  HtmlOptions fitting = options_;
  most_that_fit(1, options_.max_rows, options_.max_bytes.value_or(SIZE_MAX), [&](auto rows) {
    fitting.max_rows = rows;
    markup = {};
    HtmlPage{report, fitting, [&](const Html& piece) { markup += piece; }}.write();
    return markup.size();
  });
  const RowWindow window{fitting.skip_rows, fitting.max_rows};
  total = total_of(report.types());
  has_schema_notes = !report.schema_notes().empty();
  changes_schema = !report.block().renamed_types.empty() ||
                   std::ranges::any_of(report.block().schema_changes, [](const SchemaStep& step) {
                     return step.action < SchemaStep::Action::update_type_metadata;
                   });
  next_skip.reset();
  for (std::size_t type = 0; type < report.types().size(); ++type) {
    if (report.rows_after(type, window) > 0) next_skip = window.end();
  }
}

Html html_value(std::string_view json, const ValueType& type, bool full) {
  return html_phrase({value_fragment(json, type.scalar, cuts_for(full).value)});
}

Html html_difference(std::string_view before, std::string_view after, const ValueType& type,
                     bool full) {
  return html_of_differences(differences(before, after, type.scalar, cuts_for(full)));
}

Html html_counts(const Counts& counts) {
  const auto badge = [](const char* sign, std::uint64_t count, Op op, const char* done) {
    return html(R"(<span class="badge {}" title="{} {}">{}{}</span>)", count > 0 ? name_of(op) : "",
                grouped(count), done, sign, grouped(count));
  };
  return html(R"(<span class="counts">{} {} {}</span>)",
              badge("+", counts.inserts, Op::insert, "inserted"),
              badge("~", counts.updates, Op::update, "updated"),
              badge("-", counts.deletes, Op::remove, "deleted"));
}

std::unique_ptr<ChangeWriter> make_html_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<HtmlWriter>(out, options);
}

}  // namespace omnigraph
