#pragma once

#include <deque>

#include "cli/demo/demo.hpp"
#include "cli/demo/demo_region.hpp"
#include "cli/demo/screen.hpp"
#include "cli/demo/wan_link.hpp"
#include "replicator/service/control_server.hpp"
#include "replicator/service/pages.hpp"

namespace ferry::cli {

// The demo's regions, the links and flows between them, and the ports for operators. It has no applications.
class demo_world {
public:
    demo_world(system_environment& system, demo_plan plan)
        : system_{system}, env_{system.env()}, plan_{std::move(plan)} {}

    task<result<>> start();
    task<> stop();
    // From the other regions. Its own clients still reach it.
    result<> set_cut_off(const std::string& region_name, bool is_cut_off);

    result<demo_region*> find_region(const std::string& name);

    [[nodiscard]] const demo_addresses& addresses() const { return where_; }
    // As the region's own clients reach it.
    [[nodiscard]] kafka::cluster_settings cluster_in(const std::string& region_name);
    [[nodiscard]] replicator::flow_set& flows() { return flows_; }

private:
    // A flow runs in its target region, so only its way to the source crosses the WAN.
    struct crossing {
        demo_region* source;
        demo_region* target;
        std::unique_ptr<wan_link> link;
    };

    address usual_or_free(std::string_view user, address usual);
    demo_region* region_named(std::string_view name);
    task<result<>> start_regions();
    result<> start_flow(replicator::flow_settings flow);
    result<> serve_operators();

    system_environment& system_;
    environment& env_;
    demo_plan plan_;
    demo_addresses where_;
    std::deque<demo_region> regions_;
    std::vector<crossing> crossings_;
    replicator::flow_set flows_{env_.loop};
    std::optional<http::server> pages_;
    std::unique_ptr<replicator::control_server> control_;
};

}  // namespace ferry::cli
