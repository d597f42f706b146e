#include "lib/replica/postgres/dialect.hpp"

#include <algorithm>
#include <array>

#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/value.hpp"

namespace omnigraph::postgres {
namespace {

constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

// `GICS Sector` is gics_sector, `unitPrice` unit_price, and `HTTPServer` http_server. Other
// scripts stay as they are, and so do underscores.
std::string snake_case(std::string_view name) {
  const auto upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto lower = [](char c) { return c >= 'a' && c <= 'z'; };
  std::string snake;
  bool parted = false;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    if (!upper(c) && !lower(c) && !is_digit(c) && c != '_' &&
        static_cast<unsigned char>(c) < 0x80) {
      parted = true;
      continue;
    }
    const char before = at > 0 ? name[at - 1] : ' ';
    const char after = at + 1 < name.size() ? name[at + 1] : ' ';
    parted |= upper(c) && (lower(before) || is_digit(before) || (upper(before) && lower(after)));
    if (std::exchange(parted, false) && !snake.empty() && !snake.ends_with('_') && c != '_')
      snake += '_';
    snake += c;
  }
  return snake.empty() ? "column" : lowered(snake);
}

std::string postgres_column_name(std::string_view property) {
  static constexpr std::array system_columns{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};
  std::string name = snake_case(property);
  return std::ranges::count(system_columns, name) > 0 ? name + "_" : name;
}

std::string postgres_column_type(const ValueType& type) {
  static constexpr std::array<std::string_view, 13> by_scalar{
      "text", "boolean",          "integer", "bigint",      "bigint", "numeric(20)",
      "real", "double precision", "date",    "timestamptz", "bytea",  "real",
      "jsonb"};
  return std::string{by_scalar.at(static_cast<std::size_t>(type.scalar))} +
         (type.is_array() ? "[]" : "");
}

// The length of the item with which the rest of a canonical array begins.
std::size_t first_item_size(std::string_view items) {
  if (!items.starts_with('"')) return std::min(items.find(','), items.size());
  std::size_t at = 1;
  while (items.at(at) != '"') at += items[at] == '\\' ? 2U : 1U;
  return at + 1;
}

}  // namespace

const replica::Dialect& dialect() {
  static constexpr replica::Dialect postgres{
      .product = "PostgreSQL",
      .table_name = snake_case,
      .column_name = postgres_column_name,
      .column_type = postgres_column_type,
      .same_as = "IS NOT DISTINCT FROM",
      // An update that finds room in its row's page leaves the indexes alone.
      .table_options = " WITH (fillfactor = 90)",
      .identify_rows = "ALTER TABLE {} REPLICA IDENTITY FULL",
      .time_as_text = R"(to_char({}, 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'))",
      .max_name_bytes = 63,
      .max_columns = 1600 - 4,  // Rows pass through a table that has four more.
      .declared_order = true,
      .key_added_later = true,
      .marks_own_names = true};
  return postgres;
}

void CopyText::append_text(std::string& out, std::string_view text) {
  constexpr std::string_view escaped = "\\\t\n\r";
  constexpr std::string_view letters = "\\tnr";
  for (std::size_t at = 0; (at = first_json_special(text)) < text.size();
       text.remove_prefix(at + 1)) {
    out += text.substr(0, at);
    if (const std::size_t which = escaped.find(text[at]); which != std::string_view::npos) {
      out += {'\\', letters[which]};
    } else if (text[at] == '\0') {
      out += replacement_character;
      ++nuls;
    } else {
      out += text[at];
    }
  }
  out += text;
}

// What the type's input function takes.
std::string_view CopyText::literal(std::string_view value, Scalar scalar) {
  if (!value.starts_with('"')) return value;
  if (scalar == Scalar::blob) {
    constexpr std::string_view digits = "0123456789abcdef";
    scratch_ = "\\x";
    for (const char byte : blob_bytes(value)) {
      scratch_ += digits[static_cast<unsigned char>(byte) >> 4U];
      scratch_ += digits[static_cast<unsigned char>(byte) & 15U];
    }
    return scratch_;
  }
  // Its calendar has no year 0.
  if (scalar != Scalar::string && value.starts_with("\"0000"))
    return scratch_.assign("0001").append(value.substr(5, value.size() - 6)).append(" BC");
  return unquote(value, scratch_);
}

void CopyText::append_array(std::string& out, std::string_view value, Scalar scalar) {
  whole_ = "{";
  for (std::string_view items = value.substr(1, value.size() - 2); !items.empty();) {
    const std::size_t size = first_item_size(items);
    whole_ += whole_.size() > 1 ? ",\"" : "\"";
    for (const char c : literal(items.substr(0, size), scalar)) {
      if (c == '"' || c == '\\') whole_ += '\\';
      whole_ += c;
    }
    whole_ += '"';
    items.remove_prefix(std::min(size + 1, items.size()));
  }
  append_text(out, whole_ += '}');
}

void CopyText::append_jsonb(std::string& out, std::string_view value) {
  constexpr std::string_view nul = "\\u0000";
  for (std::size_t at = 0; (at = value.find('\\')) != std::string_view::npos;) {
    const bool is_nul = value.substr(at).starts_with(nul);
    append_text(out, value.substr(0, is_nul ? at : at + 2));
    if (is_nul) append_text(out, {"\0", 1});
    value.remove_prefix(at + (is_nul ? nul.size() : 2));
  }
  out += value;
}

void CopyText::append_value(std::string& out, std::string_view value, const ValueType& type) {
  if (value.empty()) {
    out += "\\N";
  } else if (type.scalar == Scalar::json) {
    append_jsonb(out, value);
  } else if (type.is_array()) {
    append_array(out, value, type.scalar);
  } else if (value.front() != '"') {
    out += value;
  } else {
    append_text(out, literal(value, type.scalar));
  }
}

std::string readable_json(std::string json, const ValueType& type) {
  if (type.scalar != Scalar::date && type.scalar != Scalar::datetime) return json;
  for (std::size_t era = 0; (era = json.find(" BC")) != std::string::npos;) {
    json.replace(json.rfind('"', era) + 1, 4, "0000");
    json.erase(era, 3);
  }
  return json;
}

}  // namespace omnigraph::postgres
