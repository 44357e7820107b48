#include "cli/broker_process.hpp"

#include <csignal>

#include <sys/resource.h>

#include "cli/large_buffers.hpp"

namespace ferry::cli {

broker::process_facts prepare_for_brokers(const system_environment& system, std::size_t count) {
    // A limit on the size of files is then met like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
    keep_large_buffers();

    broker::process_facts facts{.idle_time = [&system] { return system.idle_time(); }};
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        facts.open_files_max = limit.rlim_cur / count;
    }
    return facts;
}

}  // namespace ferry::cli
