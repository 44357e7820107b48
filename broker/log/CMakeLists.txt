ferry_library(ferry_broker_log PUBLIC ferry_records ferry_wire PRIVATE PkgConfig::libxxhash)
