#pragma once

#include <memory>
#include <string>

#include "base/async/event_loop.hpp"
#include "base/io/disk.hpp"
#include "base/io/network.hpp"
#include "base/io/random.hpp"

namespace ferry {

struct environment;

// Another event loop, on a thread of its own. Destroying it runs what was already posted, then ends it.
class worker {
public:
    virtual ~worker() = default;

    // Use it only from work posted to its loop.
    virtual environment& env() = 0;
};

class worker_source {
public:
    virtual ~worker_source() = default;

    virtual std::unique_ptr<worker> start_worker(const std::string& name) = 0;
};

// All that code on one loop can do to the world. Only main picks the real one (base/system), so the
// shipped code also runs on a simulated clock, network and disk.
struct environment {
    event_loop& loop;
    random_source& random;
    network& net;
    disk& files;
    worker_source& workers;
};

}  // namespace ferry
