ferry_library(ferry_simulation PUBLIC test_support ferry_replicator ferry_broker_node)

add_subdirectory(command)
add_subdirectory(suite)
