#include "lib/ui/entity_rows.hpp"

#include "lib/format/report/html_changes.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"

namespace omnigraph::ui {
namespace {

std::string_view alignment_of(const Property& property) {
  return property.type.is_one_number() ? "num" : "";
}

}  // namespace

EntityRows::EntityRows(const Page& page, const Catalog& catalog, const Type& type)
    : page_{page},
      catalog_{catalog},
      type_{type},
      at_{page.query["at"]},
      key_{type.key.size() == 1 ? type.property_at(type.key.front()) : nullptr},
      columns_{type.declared_order()} {
  std::erase(columns_, key_);
}

void EntityRows::add(std::string_view id, Image image) {
  const Fields fields{image};
  const std::string url = page_.entity_url(type_, id, at_);
  rows_ +=
      html(R"(<tr><th scope="row"><div class="cell">{}</div></th>)", link(url, excerpt(id, 200)));
  if (type_.kind == Kind::edge) {
    for (const Slot end : {from_slot, to_slot})
      rows_ += html(R"(<td class="end"><div class="cell">{}</div></td>)",
                    end_link(page_, catalog_, type_, end, fields[end]));
  }
  for (const Property* property : columns_) {
    // The id's link is the row's one stop for the keyboard.
    rows_ += html(
        R"(<td class="{}"><a class="cell" tabindex="-1" href="{}&amp;property={}">{}</a></td>)",
        alignment_of(*property), url, percent_encoded(property->name),
        fields[property->slot].empty() ? Html{}
                                       : html_value(fields[property->slot], property->type));
  }
  rows_ += html("</tr>\n");
  ++count_;
}

Html EntityRows::table() const {
  Html header = html("<th>{}</th>", key_ != nullptr ? key_->name : "id");
  if (type_.kind == Kind::edge) header += html("<th>from</th><th>to</th>");
  for (const Property* property : columns_) {
    header += html(R"(<th class="{}" title="{}">{}</th>)", alignment_of(*property),
                   excerpt(property->type.text()), property->name);
  }
  return row_table(header, rows_);
}

Html end_link(const Page& page, const Catalog& catalog, const Type& edge, Slot end,
              std::string_view json) {
  const std::string id = unquote(json);
  const Type& node = catalog.at(end == from_slot ? edge.from_type : edge.to_type);
  return link(page.entity_url(node, id, page.query["at"]), excerpt(id, 200));
}

}  // namespace omnigraph::ui
