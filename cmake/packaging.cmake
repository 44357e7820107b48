# What `cmake --install` lays out, and the .deb that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS ferry)
install(FILES deploy/systemd/ferry.service DESTINATION lib/systemd/system)
install(FILES deploy/systemd/ferry.example.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/ferry)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
foreach(chart ferry ferry-broker)
  install(DIRECTORY charts/${chart}/files/ DESTINATION ${CMAKE_INSTALL_DATADIR}/ferry/monitoring/${chart})
endforeach()

function(ferry_install_completion shell folder name)
  set(script ${PROJECT_BINARY_DIR}/completion.${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:ferry>\" completion ${shell}
                                OUTPUT_FILE \"${script}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
endfunction()
ferry_install_completion(bash bash-completion/completions ferry)
ferry_install_completion(zsh zsh/vendor-completions _ferry)
ferry_install_completion(fish fish/vendor_completions.d ferry.fish)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ferry project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Mirrors Kafka clusters between datacenters, and fails them over")
set(CPACK_PACKAGE_DESCRIPTION "Copies batches exactly once without decompressing them, and translates
consumer offsets exactly. A Kafka-compatible broker is built in.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The roots for `tls: true`, and the `kill` of the unit's ExecReload.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, procps")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${PROJECT_SOURCE_DIR}/deploy/debian/postinst ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
