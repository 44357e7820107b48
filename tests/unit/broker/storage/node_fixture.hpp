#pragma once

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "broker/metadata/local_controller.hpp"
#include "broker/partitions/fetch.hpp"
#include "broker/partitions/log_upkeep.hpp"
#include "tests/support/memory_disk.hpp"
#include "tests/support/result_matchers.hpp"
#include "tests/support/simulated_loop.hpp"
#include "tests/unit/broker/storage/sample_batches.hpp"

namespace ferry::broker {

// A node's metadata and partitions, without the network.
struct storage_bench {
    struct running_parts {
        running_parts(storage_bench& bench, const config_map& configs)
            : directory{data_directory::open(bench.disk, "/data", {"cluster", 0}).value()},
              files{std::make_shared<file_cache>(bench.disk, 16)},
              space{bench.loop, directory},
              cluster{bench.loop, *directory, files, space, {}, configs},
              partitions{bench.loop, cluster, cluster.configs(), "/data", files, space} {
            block_on(bench.loop, cluster.start()).value();
            block_on(bench.loop, partitions.open()).value();
            partitions.take_roles(0);
            upkeep.emplace(bench.loop, partitions, cluster.configs(), space);
        }

        std::shared_ptr<data_directory> directory;
        std::shared_ptr<file_cache> files;
        space_guard space;
        local_controller cluster;
        local_partitions partitions;
        std::optional<log_upkeep> upkeep;
    };

    storage_bench() {
        log::set_level(log::level::error);
        node.emplace(*this, config_map{});
    }

    void cut_power_and_restart(const config_map& configs = {}) {
        node.reset();
        loop.run_for(1ms);
        disk.cut_power();
        node.emplace(*this, configs);
    }

    template <class T>
    T wait(task<T> work) {
        return block_on(loop, std::move(work));
    }

    error_code create(new_topic topic) {
        return code_of(wait(node->cluster.create_topic(std::move(topic), random)));
    }

    error_code remove(const std::string& topic) {
        return code_of(
            wait(node->cluster.carry_out(topic_deletion{node->cluster.image().find_topic(topic)->id})));
    }

    error_code alter(config_resource resource, config_edit edit) {
        return code_of(wait(node->cluster.carry_out(config_change{std::move(resource), {std::move(edit)}})));
    }

    test::memory_disk disk;
    test::simulated_loop loop;
    test::seeded_random random{1};
    std::optional<running_parts> node;
};

}  // namespace ferry::broker
