include(CMakePackageConfigHelpers)

install(TARGETS ${OMNIGRAPH_PROGRAMS})
install(TARGETS omnigraph_lib omnigraph_core omnigraph_store EXPORT omnigraph-targets)

install(DIRECTORY lib/include/ TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/omnigraph)
write_basic_package_version_file(omnigraph-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT omnigraph-targets NAMESPACE omnigraph:: DESTINATION ${package_dir})
install(FILES cmake/omnigraph-config.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/omnigraph-config-version.cmake DESTINATION ${package_dir})

install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/omnigraph.bash RENAME omnigraph
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/omnigraph.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Debian's zsh looks in one folder under /usr, and in another under every other prefix.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES \"(^|/_CPack_Packages/.*)/usr$\")
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${PROJECT_SOURCE_DIR}/completions/_omnigraph\"
       DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/zsh/\${folder}\")")
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The omnigraph authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Keeps a graph with its history, and tells exactly what changed: in one commit,\nsince a cursor, or as a durable snapshot from which the feed goes on.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only a program that links the library needs these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "pkgconf, libsqlite3-dev, libfmt-dev, libsimdjson-dev, nettle-dev, libre2-dev, libzstd-dev, zlib1g-dev, liblzma-dev, libarchive-dev, libexpat1-dev, libutf8proc-dev")
include(CPack)
