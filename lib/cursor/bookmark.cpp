#include "lib/cursor/bookmark.hpp"

#include <fmt/format.h>

#include <array>

#include "lib/state/commit_names.hpp"
#include "lib/state/former_graphs.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/strings.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

constexpr std::string_view family = "og";
constexpr std::string_view prefix = "og1_";
constexpr std::size_t checksum_bytes = 8;
constexpr std::size_t longest_text = 8192;
constexpr std::string_view rewritten_cause =
    "the history was rewritten since it was made, so what was read before may no longer be true";
constexpr const char* new_baseline = "take a new baseline, or name a new start";

std::string checksum(std::string_view bytes) {
  return Sha256{}.add(bytes).bytes().substr(0, checksum_bytes);
}

std::uint64_t digest(std::string_view bytes) {
  return ByteReader{checksum(bytes)}.fixed();
}

template <class Enum>
std::uint8_t mask_of(const Filter& filter, std::initializer_list<Enum> all) {
  unsigned mask = 0;
  for (const Enum value : all)
    mask |= (filter.admits(value) ? 1U : 0U) << static_cast<unsigned>(value);
  return static_cast<std::uint8_t>(mask);
}

std::string_view name_of(Bookmark::Use use) {
  static constexpr std::array<std::string_view, 5> names{
      "a cursor", "a page token of the feed", "a page token of one commit",
      "a page token of a diff", "a page token of a list of commits"};
  return names.at(static_cast<std::size_t>(use));
}

Error damaged() {
  return rejected("the value is damaged or cut short", "pass it whole, exactly as it was printed");
}

Error another_graph() {
  return rejected(
      "it belongs to another graph",
      "check the store's path; if the store was made anew, " + std::string{new_baseline});
}

Error branch_made_again() {
  return rejected("its branch was deleted and made again", new_baseline);
}

Bookmark read_bookmark(ByteReader in) {
  Bookmark mark;
  const std::uint64_t use = in.fixed(1);
  if (use > static_cast<std::uint64_t>(Bookmark::Use::list_page)) throw damaged();
  mark.use = static_cast<Bookmark::Use>(use);
  for (std::uint64_t* part : {&mark.graph, &mark.branch, &mark.types, &mark.principal})
    *part = in.fixed();
  for (std::uint8_t* mask : {&mark.kinds, &mark.ops})
    *mask = static_cast<std::uint8_t>(in.fixed(1));
  for (std::string* id : {&mark.lifetime, &mark.commit, &mark.head}) *id = in.sized();
  mark.ordinal = static_cast<std::uint32_t>(in.varint());
  if (mark.use >= Bookmark::Use::diff_page || !in.empty()) mark.rest = in.sized();
  if (!in.empty() || (mark.use == Bookmark::Use::cursor && mark.ordinal != 0)) throw damaged();
  return mark;
}

Bookmark decode_for_any_use(std::string_view text) {
  text = trimmed(without_mark(text));
  if (text.empty()) {
    throw rejected("the value is empty",
                   "a lost position is never guessed; " + std::string{new_baseline});
  }
  if (text.size() > longest_text || !text.starts_with(prefix)) {
    if (text.starts_with(family) && text.find('_') == 3 && text[2] > '1' && text[2] <= '9') {
      throw rejected("it is of a newer format", "use a newer release of omnigraph");
    }
    throw damaged();
  }
  const std::string bytes =
      base64_decode(text.substr(prefix.size()), Base64::url_unpadded).value_or("");
  const std::string_view body = std::string_view{bytes}.substr(0, bytes.size() - checksum_bytes);
  if (bytes.size() <= checksum_bytes || !bytes.ends_with(checksum(body))) throw damaged();
  try {
    return read_bookmark(ByteReader{body});
  } catch (const Error&) {
    throw damaged();
  }
}

}  // namespace

Error rejected(std::string_view cause, std::string hint) {
  return {ErrorKind::rejected_position, fmt::format("{}{}", rejection_prefix, cause),
          std::move(hint)};
}

void require_own_graph(Reading& tx, const Bookmark& mark) {
  if (mark.graph == digest(tx.identity())) return;
  for (const std::string& root : former_roots(tx)) {
    if (mark.graph != digest(root)) continue;
    // In the message, since a server passes on no hint.
    throw rejected(
        fmt::format("{}; start again from a new baseline, which 'changes consume' takes "
                    "with --rebaseline",
                    rewritten_cause));
  }
  throw another_graph();
}

bool is_from_before_rewrite(const Error& error) {
  return error.kind == ErrorKind::rejected_position &&
         std::string_view{error.what()}.find(rewritten_cause) != std::string_view::npos;
}

Error not_on_branch(std::string_view commit, std::string_view branch, std::string hint) {
  return rejected(fmt::format("commit '{}' is not on branch '{}'", commit, branch),
                  hint.empty()
                      ? "'omnigraph commit list' shows the commits that a feed can start after"
                      : std::move(hint));
}

Bookmark Bookmark::bound_to(Use use, std::string_view graph_identity, const Filter& filter,
                            const store::Branch& branch) {
  std::string names;
  for (const std::string& name : filter.types) append_netstring(names, name);
  // A letter cannot begin a netstring, so it keeps each of these apart from the names of types.
  for (const auto& [letter, values] :
       {std::pair{'i', &filter.ids}, {'p', &filter.properties}, {'g', &filter.ignored}}) {
    // The format leaves --ignore out of the token for a page of one commit.
    if (letter == 'g' && use == Use::commit_page) continue;
    for (const std::string& value : *values) append_netstring(names += letter, value);
  }
  if (filter.where) append_netstring(names += 'w', *filter.where);
  return {.use = use,
          .graph = digest(graph_identity),
          .branch = digest(branch.name),
          .lifetime = branch.lifetime,
          .kinds = mask_of(filter, {Kind::node, Kind::edge}),
          .ops = mask_of(filter, {Op::insert, Op::update, Op::remove}),
          .types = digest(names),
          .principal = filter.principal ? digest(*filter.principal) : 0,
          .narrowed = filter.narrows()};
}

std::string Bookmark::encode() const {
  std::string bytes;
  append_fixed(bytes, static_cast<std::uint64_t>(use), 1);
  for (const std::uint64_t part : {graph, branch, types, principal}) append_fixed(bytes, part);
  for (const std::uint8_t mask : {kinds, ops}) append_fixed(bytes, mask, 1);
  for (const std::string* id : {&lifetime, &commit, &head}) append_sized(bytes, *id);
  append_varint(bytes, ordinal);
  if (use >= Use::diff_page || !rest.empty()) append_sized(bytes, rest);
  return std::string{prefix} + base64_encode(bytes + checksum(bytes), Base64::url_unpadded);
}

Bookmark Bookmark::decode(std::string_view text, Use use) {
  Bookmark mark = decode_for_any_use(text);
  if (mark.use != use)
    throw rejected(fmt::format("it is {}, not {}", name_of(mark.use), name_of(use)));
  return mark;
}

std::optional<Bookmark> decode_if_ours(std::string_view cursor) try {
  return Bookmark::decode(cursor, Bookmark::Use::cursor);
} catch (const Error&) {
  return std::nullopt;
}

std::optional<std::string> cursor_in_scope_of(std::string_view position,
                                              const std::string& commit_id) {
  if (!position.starts_with(prefix)) return std::nullopt;
  Bookmark mark = decode_for_any_use(position);
  mark.use = Bookmark::Use::cursor;
  mark.commit = commit_id;
  mark.head.clear();
  mark.ordinal = 0;
  return mark.encode();
}

bool Bookmark::hides(const std::optional<std::string>& actor) const {
  return principal != 0 && actor && digest(*actor) != principal;
}

void Bookmark::require_scope_of(const Bookmark& wanted) const {
  if (graph != wanted.graph) throw another_graph();
  if (branch != wanted.branch) {
    throw rejected("it belongs to another branch", "pass the --branch that it was made with");
  }
  if (lifetime != wanted.lifetime) throw branch_made_again();
  std::vector<std::string> differing;
  if (kinds != wanted.kinds) differing.emplace_back("--kind");
  if (types != wanted.types)
    differing.emplace_back(wanted.narrowed ? "--type, --where, --id, --property or --ignore"
                                           : "--type");
  if (ops != wanted.ops) differing.emplace_back("--op");
  if (principal != wanted.principal) differing.emplace_back("--principal");
  if (differing.empty()) return;
  throw rejected(
      "it was made with other filters: " + joined(differing, ", "),
      "pass the filters that it was made with, any --where, --id, --property and --ignore too");
}

store::CommitRow marked_commit(Reading& tx, const std::string& id, const store::View* view) {
  auto commit = tx.find_commit(id);
  if (!commit || (view != nullptr && !view->sees(*commit))) {
    throw rejected(
        fmt::format("this store does not have its commit '{}', as after restoring an older copy",
                    id),
        new_baseline);
  }
  return std::move(*commit);
}

CursorPlace locate_cursor(Reading& tx, std::string_view cursor) {
  const Bookmark mark = Bookmark::decode(cursor, Bookmark::Use::cursor);
  require_own_graph(tx, mark);
  const auto known = tx.find_branch_by_lifetime(mark.lifetime);
  if (!known) {
    throw rejected("this store does not have its branch, as after restoring an older copy",
                   new_baseline);
  }
  const store::Branch branch = branch_named(tx, known->name);
  if (branch.lane != known->lane) throw branch_made_again();
  const store::View view = tx.view_of(tx.commit_at(branch.head));
  return {mark, branch, view, marked_commit(tx, mark.commit, &view)};
}

}  // namespace omnigraph
