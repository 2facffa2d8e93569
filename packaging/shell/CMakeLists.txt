# The manual page and the completion scripts, which the program itself supplies.

set(manual ${CMAKE_CURRENT_BINARY_DIR}/framelane.1)
add_custom_command(OUTPUT ${manual} VERBATIM
  COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/write-manual $<TARGET_FILE:framelane-cli> ${manual}
  DEPENDS framelane-cli $<TARGET_NAME_IF_EXISTS:framelane-bench> write-manual framelane.1.in)
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/alias.1 ".so man1/framelane.1\n")
foreach(program framelane-bench framelane-index)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/alias.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
          RENAME ${program}.1)
endforeach()

set(shells bash zsh fish)
set(files bash-completion/completions/framelane zsh/site-functions/_framelane
          fish/vendor_completions.d/framelane.fish)
foreach(shell file IN ZIP_LISTS shells files)
  cmake_path(GET file FILENAME name)
  cmake_path(GET file PARENT_PATH folder)
  add_custom_command(OUTPUT ${name}.script VERBATIM DEPENDS framelane-cli
    COMMAND framelane-cli completion ${shell} > ${name}.script)
  list(APPEND scripts ${name}.script)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.script
          DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
endforeach()

add_custom_target(framelane-shell-files ALL DEPENDS ${manual} ${scripts})
