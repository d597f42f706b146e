#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/format/width.hpp"
#include "omnigraph/schema.hpp"

/// Values and their differences as a person reads them, before any format gives them a look.
namespace omnigraph {

/// What a run of text is. Each format gives that its own look.
enum class Mark : std::uint8_t {
  plain,
  aside,    ///< Our own words among the data, such as `null`.
  arrow,    ///< Between two sides.
  before,   ///< A whole old value.
  after,    ///< A whole new value.
  removed,  ///< Words or items that left a value.
  added,    ///< Words or items that joined a value.
};

struct Fragment {
  Mark mark = Mark::plain;
  std::string text;  ///< `printable` already.
};

using Phrase = std::vector<Fragment>;

inline constexpr std::string_view arrow_text = " → ";

/// Adds text to a phrase, as part of the last fragment if that has the same mark.
void append(Phrase& phrase, Mark mark, std::string_view text);

/// How much of a value is shown.
struct Cuts {
  std::size_t value = 160;   ///< Columns of a value, or of a run of changed words.
  std::size_t context = 32;  ///< Columns of unchanged text on each side of a change.
  std::size_t places = 6;    ///< Changes within one value.
};

/// With `full`, nothing is cut.
[[nodiscard]] inline Cuts cuts_for(bool full) {
  return full ? Cuts{any_width, any_width, any_width} : Cuts{};
}

/// Any text, printable and cut to `columns`. Its cost does not grow with what is cut off.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t columns);

/// A stored value. Text stands in quotes only if it could be misread without them.
[[nodiscard]] Fragment value_fragment(std::string_view json, Scalar scalar, std::size_t columns);

struct Difference {
  std::string path;  ///< Into a `Json` value, as in `.geo.tags[2]`; otherwise empty.
  Phrase phrase;
};

/// How two different stored values differ: `old → new` if they are short or unalike, and otherwise
/// the changed words or items in their context. A difference that the eye would miss is spelled
/// out: a blank as `·`, and another Unicode form by its code points.
[[nodiscard]] std::vector<Difference> differences(std::string_view before, std::string_view after,
                                                  Scalar scalar, const Cuts& cuts);

}  // namespace omnigraph
