# The installed headers, by the paths that programs include. A released path is never taken away.
# Their structs gain members only at the end, and their interfaces only virtuals with a default.

# Under lib/public: the umbrella, and the paths that release 0.1 had for what has moved since.
set(OMNIGRAPH_FRONT_HEADERS
    omnigraph.hpp
    lib/feed/change.hpp
    lib/graph.hpp
    lib/value/image.hpp)

set(OMNIGRAPH_PUBLIC_HEADERS
    lib/consume/consumer.hpp
    lib/consume/cursor_file.hpp
    lib/consume/sinks.hpp
    lib/consume/status.hpp
    lib/feed/baseline.hpp
    lib/feed/source.hpp
    lib/format/export_lines.hpp
    lib/format/json_out.hpp
    lib/format/writer.hpp
    lib/history/check.hpp
    lib/history/diff.hpp
    lib/history/entity.hpp
    lib/history/export.hpp
    lib/history/schema_at.hpp
    lib/io/durable_file.hpp
    lib/io/input.hpp
    lib/io/output.hpp
    lib/journal/journal.hpp
    lib/schema/catalog.hpp
    lib/schema/plan.hpp
    lib/schema/steps.hpp
    lib/schema/types.hpp
    lib/state/graph.hpp
    lib/state/paging.hpp
    lib/value/change.hpp
    lib/value/entity_key.hpp
    lib/value/fields.hpp
    lib/value/ids.hpp
    lib/value/index_hash.hpp
    lib/write/apply_schema.hpp
    lib/write/branches.hpp
    lib/write/cleanup.hpp
    lib/write/load.hpp
    lib/write/maintenance.hpp
    lib/write/merge.hpp
    lib/write/mutate.hpp
    lib/write/options.hpp
    lib/write/tags.hpp
    store/base/activity.hpp
    store/base/error.hpp
    store/base/file.hpp
    store/base/warning.hpp
    store/ids.hpp
    store/records.hpp)
