#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lib/import/read/array_lines.hpp"
#include "lib/import/read/table_list.hpp"
#include "lib/import/read/workbook/sheet.hpp"
#include "lib/import/read/workbook/xml.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

/// Of a workbook's lists of sheets, parts and styles. Excel itself has at most 65,490 styles.
constexpr std::size_t most_listed_bytes = std::size_t{32} << 20;

// Names of parts are compared without case, and are relative to xl/ unless they begin with a slash.
std::string part_named(std::string_view target) {
  const Path path = target.starts_with('/') ? Path{target.substr(1)} : "xl" / Path{target};
  return lowered(path.lexically_normal().string());
}

bool is_default_sheet_name(std::string_view name) {
  return name == "Sheet" || name == "Sheet1" || name == "Sheet 1";
}

class WorkbookReader {
 public:
  explicit WorkbookReader(Package& package) : package_{package} {}

  bool read_lists() {
    bool is_workbook = false;
    each_part([&](const std::string& part, const ByteStream& xml) {
      is_workbook = is_workbook || part == "xl/workbook.xml";
      if (part == "xl/workbook.xml" || part == "xl/_rels/workbook.xml.rels") read_list(xml);
    });
    return is_workbook;
  }

  void add_to(TableList& tables, const std::string& member) {
    // By part: a sheet's place in `sheets_`. Those that show only a chart are left out.
    std::map<std::string, std::size_t> wanted;
    for (std::size_t at = 0; at < sheets_.size(); ++at) {
      const auto link = links_.find(sheets_[at].link);
      if (link == links_.end() && !sheets_[at].link.empty()) throw lacks(at);
      if (link != links_.end() && link->second.kind == "worksheet" &&
          tables.wants(sheets_[at].name))
        wanted.emplace(link->second.part, at);
    }
    if (wanted.size() > max_tables) {
      throw over_limit(
          "tables", max_tables, wanted.size(),
          fmt::format("{} has too many sheets; pick some with --sheet", package_.name()));
    }
    read_commons();
    std::map<std::size_t, Sheet> filled;
    each_part([&](const std::string& part, const ByteStream& xml) {
      const auto place = wanted.extract(part);
      if (!place) return;
      Sheet sheet = read(xml, sheets_[place.mapped()].name);
      if (sheet.width == 0) return;
      if (!filled.empty()) sheet.text.bytes.spill();
      filled.emplace(place.mapped(), std::move(sheet));
    });
    if (!wanted.empty()) throw lacks(wanted.begin()->second);
    for (const auto& [at, sheet] : filled) {
      const std::shared_ptr<const Grid> grid = array_lines(sheet.text, sheet.width);
      const auto rows = [grid](const Layout& layout) {
        return rows_below(find_heading(*grid, layout), grid, layout);
      };
      const std::string& name = sheets_[at].name;
      const bool is_unnamed = filled.size() == 1 && is_default_sheet_name(name);
      tables.add({sheet.text.name, is_unnamed ? member : name, rows}, sheet.text.bytes);
    }
  }

 private:
  struct Listed {
    std::string name;
    std::string link;
  };
  struct Link {
    std::string kind;
    std::string part;
  };

  void each_part(const std::function<void(const std::string&, const ByteStream&)>& visit) {
    package_.each_member(
        [&](const std::string& name, const ByteStream& xml) { visit(lowered(name), xml); });
  }

  [[nodiscard]] Sheet read(const ByteStream& xml, const std::string& sheet) const {
    try {
      return read_sheet(xml, package_.name() + "/" + sheet, commons_, package_.budget());
    } catch (Error& error) {
      if (sheets_.size() > 1) error.other_hints.emplace_back("or pick other sheets with --sheet");
      throw;
    }
  }

  [[nodiscard]] Error lacks(std::size_t sheet) const {
    return unreadable(fmt::format("{} is damaged: it lacks its sheet '{}'", package_.name(),
                                  excerpt(sheets_[sheet].name)),
                      "fetch the file again");
  }

  void count(std::size_t bytes) {
    listed_bytes_ += bytes + 64;
    if (listed_bytes_ <= most_listed_bytes) return;
    throw over_limit("markup_bytes", most_listed_bytes, listed_bytes_,
                     fmt::format("{} lists too many sheets or styles", package_.name()));
  }

  void read_list(const ByteStream& xml) {
    const XmlHandler handler{[&](std::string_view element, XmlAttributes attributes) {
      if (element == "sheet") {
        count(attributes["name"].size() + attributes["id"].size());
        sheets_.push_back({std::string{attributes["name"]}, std::string{attributes["id"]}});
      } else if (element == "Relationship") {
        const std::string_view type = attributes["Type"];
        count(attributes["Id"].size() + type.size() + attributes["Target"].size());
        links_[std::string{attributes["Id"]}] = {std::string{type.substr(type.rfind('/') + 1)},
                                                 part_named(attributes["Target"])};
      } else if (element == "workbookPr" && !attributes["date1904"].empty()) {
        commons_.counts_from_1904 =
            attributes["date1904"] == "1" || attributes["date1904"] == "true";
      }
    }};
    read_xml(xml, package_.name(), handler);
  }

  void read_commons() {
    std::map<std::string, std::string> kinds;
    for (const std::string kind : {"styles", "sharedStrings"}) {
      const auto link =
          std::ranges::find(links_, kind, [](const auto& one) { return one.second.kind; });
      kinds[link == links_.end() ? part_named(kind + ".xml") : link->second.part] = kind;
    }
    each_part([&](const std::string& part, const ByteStream& xml) {
      const auto kind = kinds.extract(part);
      if (kind && kind.mapped() == "styles") read_styles(xml);
      if (kind && kind.mapped() == "sharedStrings")
        read_shared_strings(xml, package_.name(), commons_);
    });
  }

  // Formats and styles also come in other lists, which no cell counts in.
  void read_styles(const ByteStream& xml) {
    std::map<std::uint64_t, NumberFormat> formats;
    std::string list;
    const XmlHandler handler{[&](std::string_view element, XmlAttributes attributes) {
      if (element == "numFmts" || element == "dxfs" || element.ends_with("Xfs")) list = element;
      const std::uint64_t id = parse_count(attributes["numFmtId"]).value_or(0);
      if (element == "numFmt" && list == "numFmts") {
        count(0);
        formats[id] = NumberFormat{attributes["formatCode"]};
      } else if (element == "xf" && list == "cellXfs") {
        count(0);
        const auto own = formats.find(id);
        commons_.styles.push_back(own == formats.end() ? NumberFormat::built_in(id) : own->second);
      }
    }};
    read_xml(xml, package_.name(), handler);
  }

  Package& package_;
  std::vector<Listed> sheets_;
  std::map<std::string, Link> links_;
  std::size_t listed_bytes_ = 0;
  WorkbookCommons commons_;
};

}  // namespace

bool add_sheets(Package& package, const std::string& member, TableList& tables) {
  WorkbookReader workbook{package};
  if (!workbook.read_lists()) return false;
  workbook.add_to(tables, member);
  return true;
}

}  // namespace omnigraph::importing
