#include <fmt/format.h>
#include <libpq-fe.h>

#include <map>

#include "lib/replica/postgres/postgres.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

// libpq's own messages quote the part that they cannot read, which may be the password.
Error unreadable_address() {
  return {ErrorKind::usage, "the PostgreSQL address cannot be read",
          "write postgresql://USER@HOST:PORT/DATABASE; percent-encode any @, / or % in a password, "
          "or put it in $PGPASSWORD or ~/.pgpass"};
}

// A bare @ or / in a password makes libpq take the rest of it for the host or the database.
bool has_stray_at_sign(std::string_view address) {
  const std::size_t scheme = address.find("://");
  if (scheme == std::string_view::npos || address.find('=') < scheme) return false;
  address.remove_prefix(scheme + 3);
  if (const std::size_t end = address.find_first_of("@/"); end != std::string_view::npos)
    address.remove_prefix(end + 1);
  return address.substr(0, address.find('?')).find('@') != std::string_view::npos;
}

}  // namespace

std::string postgres_label(const std::string& address) {
  if (trimmed(address).empty())
    throw Error{ErrorKind::usage, "the PostgreSQL address is empty", "give a URL"};
  if (address.find_first_of("=:@") == std::string::npos) return address;
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed{
      PQconninfoParse(address.c_str(), nullptr), PQconninfoFree};
  if (!parsed || has_stray_at_sign(address)) throw unreadable_address();
  std::map<std::string_view, std::string_view> values;
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) values[option->keyword] = option->val;
  }
  if (values["port"].find_first_not_of("0123456789,") != std::string_view::npos)
    throw unreadable_address();
  if (!values.contains("password") && !values.contains("sslpassword")) return address;
  return fmt::format("postgresql://{}{}{}{}{}/{}", values["user"],
                     values["user"].empty() ? "" : "@", values["host"],
                     values["port"].empty() ? "" : ":", values["port"], values["dbname"]);
}

}  // namespace omnigraph
