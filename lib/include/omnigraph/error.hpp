#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// Errors, warnings and interruption.
namespace omnigraph {

enum class ErrorKind : std::uint8_t {
  bad_request,
  unauthorized,
  forbidden,
  not_found,
  over_limit,
  internal,
  usage,
  rejected_position,
  precondition,
  conflict,
  gap,
  check_failed,
  handler_failed,
  busy,
};

/// How one kind of error leaves the program.
struct ErrorTraits {
  int exit_code;
  int status;             ///< The HTTP status; 0 where there is none.
  std::string_view code;  ///< The body's "code"; empty where there is none.
  bool has_body;          ///< Whether `--json` prints an error body.
};

[[nodiscard]] const ErrorTraits& traits_of(ErrorKind kind);

/// What stops a reader of the feed. Each member is empty if the source does not tell it.
struct Obstacle {
  std::string commit_id;         ///< The first commit that cannot be delivered.
  std::string resume_commit_id;  ///< The first state from which the feed is whole again.
  std::string reason;            ///< `gap`, `schema_boundary` or `type_renamed`, say.
  std::string cursor;            ///< With which a gap was met.
  std::string type_name;         ///< One that the commit reshapes.
};

/// An entity on which two histories disagree, or that their merge would make break a rule.
struct MergeConflict {
  /// The three values are JSON, as they are stored.
  struct Value {
    std::string property, base, ours, theirs;
  };

  std::string entity_kind;
  std::string type_name;
  std::string entity_id;  ///< Empty if it concerns no single entity.
  std::string kind;       ///< `divergent_update`, say.
  std::string message;
  std::optional<std::vector<Value>> values;  ///< Set if the two sides changed the entity.
};

/// The facts behind an error, for programs. Each member is a key of its JSON body.
struct ErrorDetails {
  struct Limit {
    std::string resource;
    std::uint64_t limit = 0;
    std::uint64_t actual = 0;
  };
  struct Entity {
    std::string kind, type_name, id;
  };
  struct Heads {
    std::string expected, actual;
  };
  /// A key that passes between a server and its client, with its value as JSON.
  struct RemoteKey {
    std::string name, json;
  };

  std::optional<Limit> resource_limit;
  std::optional<Entity> key_conflict;
  std::optional<Heads> precondition_failure;
  std::vector<MergeConflict> merge_conflicts;
  std::optional<std::string> graph_commit_id;  ///< The one on which a handler failed.
  std::vector<RemoteKey> remote_keys;          ///< If there are any, the body has no other details.
};

/// Every failure that the library reports. A write that throws has changed nothing.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind error_kind, const std::string& message, std::string next_step = {});
  Error(ErrorKind error_kind, const std::string& message, std::string next_step,
        ErrorDetails error_details);

  /// The same error with another message and hint.
  [[nodiscard]] Error reworded(const std::string& message, std::string next_step) const;

  ErrorKind kind;
  std::string hint;  ///< The next step, if there is one.
  ErrorDetails details;
  Obstacle obstacle;                     ///< Of a gap, or of a commit that has no diff.
  std::vector<std::string> more;         ///< Further problems found in the same input.
  std::vector<std::string> other_hints;  ///< Other ways on than `hint`.
  std::vector<std::string> notes;        ///< Lines for a person, which are in no JSON body.
};

/// An input of size `actual` is past the stated `limit` for `resource`.
[[nodiscard]] Error over_limit(std::string_view resource, std::uint64_t limit, std::uint64_t actual,
                               std::string hint = {});

/// The store holds something that no write could have left there.
[[nodiscard]] Error damaged_store(std::string_view what);

/// The system call behind `action` failed on `name`, for the reason now in `errno`.
[[nodiscard]] Error io_error(std::string_view action, std::string_view name);

/// Tells the user of something that did not stop the work, such as a value that was rounded.
/// Any thread may call it. By default it prints `warning: TEXT` on stderr.
void warn(const std::string& text);

/// Sends the warnings of the whole process to `handler`, one at a time; an empty one restores the
/// default.
void set_warning_handler(std::function<void(const std::string&)> handler);

}  // namespace omnigraph

/// The process-wide link between long work and whoever watches or cancels it.
/// Everything here is lock-free, so a signal handler may call the two request functions.
namespace omnigraph::activity {

/// Unwinds the work in hand: transactions roll back and temporary files go.
struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// Asks followers to return at their next block boundary.
void request_stop() noexcept;
[[nodiscard]] bool stop_requested() noexcept;

/// Makes all work throw Interrupted soon.
void request_interrupt() noexcept;
[[nodiscard]] bool interrupt_requested() noexcept;
void throw_if_interrupted();

/// Takes back both requests, so that new work can run once the old has ended.
void clear_requests() noexcept;

/// Names what `advance` counts from now on. `label` must be a string literal.
void begin(const char* label) noexcept;
/// Counts finished items, and is a point of interruption.
void advance(std::uint64_t items);

struct Progress {
  const char* label;
  std::uint64_t items;
};
[[nodiscard]] Progress progress() noexcept;

/// Calls `advance` once per batch, for loops too hot to touch an atomic on every item.
class Ticker {
 public:
  void tick() {
    if (++count_ % batch == 0) advance(batch);
  }

 private:
  static constexpr std::uint32_t batch = 1024;
  std::uint32_t count_ = 0;
};

}  // namespace omnigraph::activity
