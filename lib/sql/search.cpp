#include "lib/sql/search.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace omnigraph::sql {
namespace {

// The years 0000 to 9999, in Unix microseconds.
constexpr std::int64_t first_moment = -62'167'219'200'000'000;
constexpr std::int64_t last_moment = 253'402'300'799'999'999;

// Up to here a double holds every integer.
constexpr double largest_exact = 9e15;

/// The integers from `low` to `high` that a comparison admits, given the first that is at least its
/// value and the first that is above it.
void narrow(std::int64_t& low, std::int64_t& high, SearchTerm::Operator op,
            std::int64_t first_at_least, std::int64_t first_above) {
  using enum SearchTerm::Operator;
  if (op == equal || op == at_least) low = std::max(low, first_at_least);
  if (op == above) low = std::max(low, first_above);
  if (op == equal || op == at_most) high = std::min(high, first_above - 1);
  if (op == below) high = std::min(high, first_at_least - 1);
}

// SQL compares times as text, and the other side may be any text, such as '2024-06'.
std::int64_t first_moment_spelled_at_least(const std::string& text) {
  return *std::ranges::partition_point(
      std::views::iota(first_moment, last_moment + 1),
      [&](std::int64_t moment) { return time_text(moment) < text; });
}

const Property* sole_key(const Type& type) {
  return type.key.size() == 1 ? type.property_at(type.key[0]) : nullptr;
}

std::optional<std::string> integer_text(const SearchTerm& comparison) {
  if (!comparison.number || std::abs(*comparison.number) > largest_exact) return std::nullopt;
  return std::to_string(static_cast<std::int64_t>(*comparison.number));
}

}  // namespace

store::VersionRange positions_for(Session& session, const Search& search) {
  store::VersionRange range{1, session.head.version};
  std::int64_t earliest = first_moment;
  std::int64_t latest = last_moment;
  for (const auto& [role, op, text, as_text, number] : search.comparisons) {
    if (role == ColumnRole::commit) {
      const auto commit = session.tx.find_commit(text);
      if (!commit || !session.view.sees(*commit)) return {};
      range.intersect({commit->version, commit->version});
    } else if (role == ColumnRole::position && number) {
      const double value = std::clamp(*number, -largest_exact, largest_exact);
      narrow(range.first, range.last, op, static_cast<std::int64_t>(std::ceil(value)),
             static_cast<std::int64_t>(std::floor(value)) + 1);
    } else if (role == ColumnRole::time && as_text) {
      const std::int64_t moment = first_moment_spelled_at_least(text);
      const bool exact = moment <= last_moment && time_text(moment) == text;
      narrow(earliest, latest, op, moment, exact ? moment + 1 : moment);
    }
  }
  if (earliest != first_moment || latest != last_moment)
    range.intersect(session.tx.versions_between_times(session.view, earliest, latest));
  return range;
}

std::optional<std::string> id_for(const Type& type, const SearchTerm* comparison) {
  if (comparison == nullptr) return std::nullopt;
  if (comparison->as_text) return comparison->text;
  // Only integer ids have one spelling for each number.
  const Property* key = sole_key(type);
  return key != nullptr && key->type.is_integer() ? integer_text(*comparison) : std::nullopt;
}

std::optional<std::string> id_for(const Type& type, const Search& search) {
  if (auto id = id_for(type, search.equal(ColumnRole::id))) return id;
  const SearchTerm* value = search.equal(ColumnRole::key);
  const Property* key = sole_key(type);
  if (value == nullptr || key == nullptr) return std::nullopt;
  return key->type.is_integer() ? integer_text(*value) : id_for(type, value);
}

bool spells_id(const Type& type, Slot slot) {
  const Property* key = sole_key(type);
  return key != nullptr && key->slot == slot &&
         (key->type.is_integer() || key->type.scalar == Scalar::string);
}

}  // namespace omnigraph::sql
