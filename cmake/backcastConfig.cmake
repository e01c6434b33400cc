include(${CMAKE_CURRENT_LIST_DIR}/PublicDependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/backcastTargets.cmake)
