#include "lib/ui/page.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "lib/format/report/report.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::ui {

store::CommitRow Page::commit_named(const std::string& typed) const {
  static const RE2 moment{R"(\d{4}-\d\d-\d\d.*|\d{1,4}(?:[smhdwy]|mo))"};
  const bool is_moment = RE2::FullMatch(typed, moment) && !tx.find_live_branch(typed) &&
                         std::ranges::count(list_tags(graph), typed, &Tag::name) == 0;
  if (!is_moment) return resolve_commit(tx, typed, branch);
  const std::int64_t time = parse_moment(typed);
  // The first commit stands for all that is earlier, so a young store has its last 30 days too.
  store::Seq then = store::Seq::root;
  tx.scan_chain_backwards(tx.view_of(commit_named("HEAD")), [&](const store::CommitRow& commit) {
    then = commit.seq;
    return commit.created_at / 1000 > time / 1000;
  });
  return tx.commit_at(then);
}

store::CommitRow Page::commit_named_by(const std::string& parameter) const {
  return commit_named(query.find_trimmed(parameter).value_or("HEAD"));
}

const Type& Page::type_in(const Catalog& catalog) const {
  const std::string wanted = query["type"];
  const Type* type =
      query["kind"] == "edge" ? catalog.find(Kind::edge, wanted) : catalog.find(wanted);
  if (type != nullptr) return *type;
  throw Error{ErrorKind::not_found,
              fmt::format("there is no table '{}' at this commit{}", excerpt(wanted),
                          did_you_mean(wanted, catalog.names())),
              "it may have had another name then; the page Tables lists them at any commit"};
}

std::string Page::url(std::string_view page, const Query& parameters) const {
  return parameters.with("branch", query["branch"]).url(page);
}

std::string Page::url_with(const std::string& parameter, std::string value) const {
  return query.with(parameter, std::move(value)).url(name);
}

std::string Page::table_url(const Type& type, const std::string& at) const {
  return url("table", query_for(type).with("at", at));
}

std::string Page::entity_url(const Type& type, std::string_view id, const std::string& at,
                             std::string_view property) const {
  Query parameters = query_for(type);
  parameters.set("id", std::string{id});
  parameters.set("at", at);
  parameters.set("property", std::string{property});
  return url("entity", parameters);
}

Html Page::commit_link(const std::string& id) const {
  return html(R"(<a class="mono" href="{}">{}</a>)", url("commit", {{"id", id}}), short_id(id));
}

Html Page::dated_link(const Commit& commit) const {
  return html("{} of {}", commit_link(commit.id), time_of(commit.created_at));
}

Html Page::paging_links(const std::string& parameter, std::string_view first_text,
                        std::string_view next_text, const std::string& next) const {
  return pager({{first_text, query.find(parameter) ? url_with(parameter, "") : ""},
                {next_text, next.empty() ? "" : url_with(parameter, next)}});
}

Html Page::commit_summary(const Commit& commit, const Html& marks) const {
  return html(R"({}{}<small>{} · <span class="mono">{}</span>{}</small>)",
              link(url("commit", {{"id", commit.id}}), title_of(commit)), marks,
              time_of(commit.created_at), short_id(commit.id),
              commit.actor ? " · " + excerpt(*commit.actor) : "");
}

Html Page::form(std::string_view page, const Html& fields, std::string_view button) const {
  return html(R"(<form class="fields" action="{}">{}{}<button>{}</button></form>)",
              Query{}.url(page), hidden_field("branch"), fields, button);
}

Html Page::hidden_field(const std::string& parameter) const {
  const auto value = query.find(parameter);
  return value ? html(R"(<input type="hidden" name="{}" value="{}">)", parameter, *value) : Html{};
}

Html Page::text_field(const std::string& parameter, std::string_view label,
                      std::string_view example, bool wide) const {
  return html(R"(<label class="{}">{}<input name="{}" value="{}" placeholder="{}")"
              R"( autocapitalize="off" spellcheck="false"></label>)",
              wide ? "wide" : "", label, parameter, query[parameter], example);
}

Html Page::choice_field(const std::string& parameter, std::string_view label,
                        const std::vector<std::string>& choices) const {
  constexpr std::size_t most_choices = 300;
  if (choices.size() > most_choices) return text_field(parameter, label, "any");
  const std::string chosen = query[parameter];
  Html options = html(R"(<option value="">any</option>)");
  const auto add = [&](const std::string& choice) {
    options +=
        html(R"(<option value="{0}"{1}>{0}</option>)", choice, choice == chosen ? " selected" : "");
  };
  for (const std::string& choice : choices) add(choice);
  if (!chosen.empty() && std::ranges::count(choices, chosen) == 0) add(chosen);
  return html(R"(<label>{}<select name="{}">{}</select></label>)", label, parameter, options);
}

Query query_for(const Type& type) {
  return {{"type", type.name}, {"kind", type.kind == Kind::edge ? "edge" : ""}};
}

std::vector<const Type*> types_by_name(const Catalog& catalog) {
  std::vector<const Type*> types = catalog.export_order();
  std::ranges::stable_sort(types, {}, &Type::kind);
  return types;
}

std::string example_condition(const Catalog& catalog, const Query& query) {
  for (const Type* type : types_by_name(catalog)) {
    if (query.find("type").value_or(type->name) != type->name) continue;
    for (const Property* property : type->declared_order()) {
      if (std::ranges::count(type->key, property->slot) > 0) continue;
      return spelled_name(property->name) +
             (property->type.is_one_number() ? " > 100" : " is not null");
    }
  }
  return R"(@id = "a")";
}

Html link(const std::string& url, std::string_view text) {
  return html(R"(<a href="{}">{}</a>)", url, text);
}

Html time_of(std::int64_t micros) {
  const std::string whole = readable_time(micros);
  return html(R"(<time title="{}, {}">{}</time>)", whole, readable_age(micros),
              whole.substr(0, whole.rfind(':')));
}

std::string title_of(const Commit& commit) {
  if (std::string subject = subject_of(commit, 200); !subject.empty()) return subject;
  if (!commit.parent_id) return "The store is created";
  return (commit.merged_parent_id ? "Merge " : "Commit ") + short_id(commit.id);
}

Html notice(std::string_view heading, const Html& advice) {
  return html(R"(<div class="notice" role="status"><p><strong>{}</strong></p><p>{}</p></div>)",
              heading, advice);
}

Html row_table(const Html& header, const Html& rows) {
  return html(R"(<div class="scroll" tabindex="0"><table class="rows">)"
              "<thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>",
              header, rows);
}

Html pager(const std::vector<std::pair<std::string_view, std::string>>& links) {
  Html shown;
  for (const auto& [text, url] : links) {
    if (!url.empty()) shown += html(R"(<a class="button" href="{}">{}</a>)", url, text);
  }
  return shown.empty() ? shown : html(R"(<p class="pager">{}</p>)", shown);
}

}  // namespace omnigraph::ui
