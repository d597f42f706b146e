# The libraries of omnigraph-http. Sets OMNIGRAPH_NETWORK if all of them are there.
set(OMNIGRAPH_NETWORK ON)
foreach(library libcurl libpq libmicrohttpd)
  pkg_check_modules(${library} QUIET IMPORTED_TARGET ${library})
  if(NOT ${library}_FOUND)
    set(OMNIGRAPH_NETWORK OFF)
    message(WARNING "${library} is missing, so omnigraph-http is left out, and with it "
                    "serve, ui, --server and --to-postgres.")
  endif()
endforeach()
