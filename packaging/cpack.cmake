# CPack has no setting that leaves a file out of the search for dependencies.
set(SHLIBDEPS_EXECUTABLE ${CMAKE_CURRENT_LIST_DIR}/shlibdeps.sh)
