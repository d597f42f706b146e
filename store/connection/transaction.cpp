#include "store/connection/transaction.hpp"

#include <fcntl.h>
#include <sqlite3.h>

#include <utility>

#include "omnigraph/error.hpp"
#include "store/connection/file_checks.hpp"

namespace omnigraph::store {

Transaction::Transaction(Store& store, Mode mode) : store_{store} {
  if (store_.in_transaction_ && mode == Mode::read) return;
  if (store_.in_transaction_) {
    throw Error{ErrorKind::usage, "cannot write to a graph while it is being read",
                "open a second Graph for the write"};
  }
  open_ = store_.in_transaction_ = true;
  try {
    if (mode == Mode::write) turn_ = store_.take_write_turn();
    store_.begin(mode == Mode::write);
  } catch (...) {
    rollback();
    throw;
  }
}

void Transaction::start_writeback() {
  if (store_.sharing_ == Store::Sharing::shared)
    File{with_suffix(store_.path_, "-wal"), O_RDONLY}.start_writeback();
}

void Transaction::commit() {
  activity::throw_if_interrupted();
  store_.require_in_place();
  check_free_list(store_.db());
  activity::begin("syncing");
  const int result = sqlite3_exec(store_.db().handle(), "COMMIT", nullptr, nullptr, nullptr);
  // The frames have their commit mark by then, and the next process may well recover them.
  if (result == SQLITE_IOERR_FSYNC) {
    throw Error{ErrorKind::internal, "cannot sync the store, so the write may stand or not",
                "mend the disk, and look at 'omnigraph journal list' before you repeat it"};
  }
  store_.db().check(result);
  rollback();
}

void Transaction::rollback() noexcept {
  if (!std::exchange(open_, false)) return;
  page_checks(store_.db()).refusing = Refusing::none;
  store_.db().rollback();
  if (turn_)
    sqlite3_exec(store_.db().handle(), "PRAGMA query_only = ON", nullptr, nullptr, nullptr);
  store_.in_transaction_ = false;
  turn_.reset();
}

Savepoint::Savepoint(Database& db) : db_{db}, checks_{page_checks(db)} {
  db_.run("SAVEPOINT attempt");
}

Savepoint::~Savepoint() {
  if (released_) return;
  // Half an attempt must never be committed, so if it cannot be undone alone, everything is.
  if (sqlite3_exec(db_.handle(), "ROLLBACK TO attempt; RELEASE attempt", nullptr, nullptr,
                   nullptr) != SQLITE_OK)
    db_.rollback();
  // After an upgrade that has made SQLite forget the schema, whose pages are shared.
  const Refusing refusing = std::exchange(checks_.refusing, Refusing::none);
  sqlite3_exec(db_.handle(), "SELECT 1 FROM branches WHERE false", nullptr, nullptr, nullptr);
  checks_.refusing = refusing;
}

void Savepoint::release() {
  db_.run("RELEASE attempt");
  released_ = true;
}

}  // namespace omnigraph::store
