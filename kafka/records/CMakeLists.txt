ferry_library(ferry_records
  PUBLIC ferry_base
  PRIVATE PkgConfig::libisal PkgConfig::libdeflate PkgConfig::liblz4 PkgConfig::libxxhash PkgConfig::libzstd
          Snappy::snappy)
