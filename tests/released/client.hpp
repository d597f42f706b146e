#pragma once

// Every path that the release installed.
#include <lib/consume/consumer.hpp>
#include <lib/consume/cursor_file.hpp>
#include <lib/consume/sinks.hpp>
#include <lib/consume/status.hpp>
#include <lib/feed/baseline.hpp>
#include <lib/feed/change.hpp>
#include <lib/feed/source.hpp>
#include <lib/format/export_lines.hpp>
#include <lib/format/json_out.hpp>
#include <lib/format/writer.hpp>
#include <lib/graph.hpp>
#include <lib/history/check.hpp>
#include <lib/history/diff.hpp>
#include <lib/history/entity.hpp>
#include <lib/history/export.hpp>
#include <lib/io/durable_file.hpp>
#include <lib/io/input.hpp>
#include <lib/io/output.hpp>
#include <lib/journal/journal.hpp>
#include <lib/schema/catalog.hpp>
#include <lib/schema/plan.hpp>
#include <lib/schema/types.hpp>
#include <lib/value/image.hpp>
#include <lib/write/apply_schema.hpp>
#include <lib/write/branches.hpp>
#include <lib/write/cleanup.hpp>
#include <lib/write/load.hpp>
#include <lib/write/maintenance.hpp>
#include <lib/write/merge.hpp>
#include <lib/write/mutate.hpp>
#include <lib/write/options.hpp>
#include <omnigraph.hpp>
#include <store/base/activity.hpp>
#include <store/base/error.hpp>
#include <store/base/file.hpp>
#include <store/ids.hpp>
#include <store/records.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

void expect(bool holds, const char* condition, const char* file, int line);
#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

inline constexpr std::string_view market_schema = R"(
node Shop @description("sells") { name: String @key  rating: I32?  tags: [String]?  @range(rating, 1..5) }
edge Supplies: Shop -> Shop { price: F64? }
)";

/// A store with two commits after its root: bakery, mill and flour, and then a rating.
void create_market(const omnigraph::Path& path);
omnigraph::MutateResult run(omnigraph::Graph& graph, const std::string& statements,
                            const std::string& branch = "main");
/// The kind of the Error that `work` throws.
std::optional<omnigraph::ErrorKind> failure_of(const std::function<void()>& work);
/// As in "insert mill, update bakery".
std::string brief(const omnigraph::Recorder& recorder);

void use_graphs();
void use_feeds();
void use_parts();
