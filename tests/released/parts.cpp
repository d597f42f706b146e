// Catalogs, images, files, JSON, errors and signals.

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "client.hpp"

using namespace omnigraph;

namespace {

void use_catalog(const Catalog& catalog) {
  const Type& shop = *catalog.find(Kind::node, "Shop");
  const Type& supplies = catalog.at(catalog.ever_named("Supplies").at(0));
  EXPECT(catalog.find(shop.number) == &shop && catalog.declarations().size() == 2);
  EXPECT(catalog.change_order().front() == &shop && catalog.export_order().front() == &supplies);
  EXPECT(catalog.edges_at(shop).size() == 2 && supplies.from_type == shop.number &&
         supplies.to_type == shop.number);
  EXPECT(supplies.from_name == "Shop" && supplies.to_name == "Shop" &&
         supplies.cardinality == Cardinality{0, std::nullopt});
  EXPECT(supplies.slot_of("dst") == to_slot && supplies.indexes.size() == 2 &&
         supplies.unique_indexes.empty());
  EXPECT(shop.slot_count == 3 && shop.dropped_slots.empty() && shop.interfaces.empty());
  EXPECT(find_note(shop.notes, "description")->value == "sells" && shop.notes[0].options.empty());
  EXPECT(shop.unknown_property("ratings").find("'rating'") != std::string::npos);
  const Constraint& range =
      *std::ranges::find(shop.constraints, Constraint::Rule::range, &Constraint::rule);
  EXPECT(range.rule == Constraint::Rule::range && range.min == "1" && range.max == "5" &&
         range.pattern.empty());
  EXPECT(range.names.at(0) == "rating" && range.text() == "@range(rating, 1..5)");

  const Property& rating = *shop.find_property("rating");
  EXPECT(shop.property_at(rating.slot) == &rating &&
         rating.type == ValueType{Scalar::i32, false, true, 0, {}});
  EXPECT(rating.type.is_integer() && rating.type.is_number() && !rating.type.is_array());
  EXPECT(shop.properties.back().type.text() == "[String]?" &&
         name_of(Scalar::datetime) == "DateTime");
  EXPECT(catalog.properties_ever_named("Shop.rating") ==
         std::set{PropertyRef{shop.number, rating.slot}});
  const Lineage& lineage = catalog.lineages().at(static_cast<std::size_t>(shop.number));
  EXPECT(lineage.had("Shop") && !lineage.dropped && lineage.id == shop.id &&
         lineage.key == shop.key);
  EXPECT(name_of(lineage.kind) == "node" && lineage.slots.at(rating.slot).names.back() == "rating");
}

void use_images(const Type& shop, const Type& supplies) {
  Fields fields;
  EXPECT([&] {
    try {
      check_required(shop, fields);
    } catch (const std::runtime_error&) {
      return true;
    }
    return false;
  }());
  fields.set(shop.key.at(0), "\"mill\"");
  std::string image;
  fields.pack(image);
  std::string text;
  EXPECT(image == fields.packed() && live_image(shop, image, text) == image &&
         fields.json(2) == "null");
  derive_id(text, shop, fields);
  check_id(shop, text);
  EXPECT(text == "mill" && index_tuple(text, fields, shop.key));
  EXPECT(lookup_hash(shop.number, shop.key, text) != lookup_hash(shop.number, shop.key, "other"));
  fields.clear();
  fields.set(from_slot, "\"a\"");
  fields.set(to_slot, "\"b\"");
  EXPECT(lookup_hashes(supplies, fields.packed()).size() == 2);
  fields.split(image);
  EXPECT(fields[0] == "\"mill\"" && op_between(MaybeImage{image}, std::nullopt) == Op::remove);
  std::string key;
  append_entity_key(key, shop, "mill");
  EXPECT(key == entity_key(shop, "mill") && type_in_key(key) == shop.number &&
         id_in_key(key) == "mill");
  constexpr store::Position position = store::position_of(store::Seq::root, 7);
  static_assert(store::seq_of(position) == store::Seq::root && store::ordinal_of(position) == 7);
  static_assert(max_id_bytes >= 4096 && max_source_bytes < max_line_bytes &&
                LineBlock::padding > 0);
}

void use_files() {
  make_directories("a/b");
  const LockedPath place{"a/b/notes", default_patience};
  EXPECT(place.path() == resolve_destination("a/b/notes") && !lock_beside(place.path(), {}));
  EXPECT(
      failure_of([&] { refuse_overlap(with_suffix(place.path(), "-wal"), place.path(), "it"); }));
  DurableFile durable{place.path()};
  EXPECT(durable.temporary_path() == DurableFile::temporary_for(place.path()));
  durable.out() << "one" << '\n' << "two\n";
  durable.install();

  const File file{place.path(), O_RDONLY};
  std::array<char, 3> bytes{};
  EXPECT(file.size() == 8 && file.is_regular() && file.read(bytes, 4) == 3 && bytes[0] == 't');
  LineReader reader{file};
  LineBlock block;
  std::string_view line;
  EXPECT(reader.read(block) && block.is_first() && block.next(line) && line == "one" &&
         block.line_number() == 1);
  EXPECT(!reader.read(block) && reader.at_end());
  EXPECT(failure_of([] { (void)read_file("a/b/notes", "notes", 2); }) == ErrorKind::over_limit);

  const File scratch = File::scratch();
  scratch.write("x");
  Output out{scratch};
  out << "dropped";
  out.discard();
  out.put(std::string_view{"y"}, std::string_view{"z"}).flush();
  scratch.start_writeback();
  scratch.sync();
  scratch.rewind();
  EXPECT(out.started() && File::duplicate(scratch.descriptor(), "copy").read(bytes) == 3 &&
         bytes[2] == 'z');
  EXPECT(scratch.lock({}));
}

void use_text() {
  std::string text;
  Output out{[&](std::string_view bytes) { text += bytes; }, Output::Pace::in_turn};
  JsonOut json{out, JsonOut::Layout::compact};
  json.begin_object().field("a", 1).field_if("b", std::optional<int>{}).key("c").begin_array();
  json.value(true).word("w").string("\"").raw("{}").value(std::optional<std::string>{});
  json.end_array().end_object().end_line();
  out.flush();
  EXPECT(text == R"({"a":1,"c":[true,"w","\"",{},null]})"
                 "\n");

  const Style plain;
  const Style colored{true, true};
  EXPECT(plain.summary({3, 1, 2}) == "+3 ~1 -2" && plain.timestamp(5) == "5" &&
         plain.off().empty());
  EXPECT(colored.paint(Style::ink_for(Op::insert), "x").starts_with(colored.on(Style::Ink::added)));
  Filter filter;
  filter.add_kind("edge");
  filter.principal = "editor";
  EXPECT(filter.admits(Kind::edge) && filter.admits(Op::update) &&
         !filter.admits(std::optional<std::string>{"other"}));
}

void use_errors() {
  const ErrorTraits& gap = traits_of(ErrorKind::gap);
  EXPECT(gap.exit_code == 6 && gap.status == 410 && gap.code.empty() && gap.has_body);
  EXPECT(traits_of(ErrorKind::busy).exit_code == 75 &&
         traits_of(ErrorKind::handler_failed).exit_code == 8);
  const Error large = over_limit("bytes", 1, 2, "send less");
  EXPECT(large.hint == "send less" && large.details.starts_with('{') && large.more.empty());
  EXPECT(damaged_store("a page").kind == ErrorKind::internal);
  EXPECT(std::string{damaged_position("place", "is empty").what()}.find("place") !=
         std::string::npos);
  errno = ENOENT;
  EXPECT(io_error("read", "it").kind == ErrorKind::bad_request && *ClosedPipe{}.what() != '\0');
}

// Last, since a request holds for the rest of the process.
void use_signals() {
  activity::begin("counting");
  activity::advance(2);
  activity::Ticker{}.tick();
  const activity::Progress progress = activity::progress();
  EXPECT(progress.items == 2 && std::string_view{progress.label} == "counting");
  activity::request_stop();
  EXPECT(activity::stop_requested() && !activity::interrupt_requested());
  activity::request_interrupt();
  bool interrupted = false;
  try {
    activity::throw_if_interrupted();
  } catch (const activity::Interrupted&) {
    interrupted = true;
  }
  EXPECT(interrupted);
}

}  // namespace

void use_parts() {
  create_market("parts.omni");
  const auto catalog = Graph{"parts.omni"}.catalog();
  use_catalog(*catalog);
  use_images(*catalog->find(Kind::node, "Shop"), *catalog->find(Kind::edge, "Supplies"));
  use_files();
  use_text();
  use_errors();
  use_signals();
}
