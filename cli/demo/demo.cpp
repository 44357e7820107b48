#include "cli/demo/demo.hpp"

#include <sstream>

#include <unistd.h>

#include "base/text/printable.hpp"
#include "cli/command.hpp"
#include "cli/demo/demo_world.hpp"
#include "cli/demo/keyboard.hpp"
#include "cli/demo/tour.hpp"
#include "cli/demo/traffic.hpp"

namespace ferry::cli {
namespace {

using shops_by_region = std::map<std::string, demo_traffic>;

result<std::string> obey(demo_world& world, const std::string& line) {
    std::string verb;
    std::string name;
    int node_id = -1;
    std::istringstream words{line};
    words >> verb >> name;
    if (verb == "cut" || verb == "restore") {
        TRY(world.set_cut_off(name, verb == "cut"));
        return name +
               (verb == "cut" ? " is cut off from the other regions. Its own clients go on." : " is back.");
    }
    if ((verb == "kill" || verb == "start") && words >> node_id) {
        TRY_ASSIGN(demo_region* const region, world.find_region(name));
        TRY(verb == "kill" ? region->kill(node_id) : region->restart(node_id));
        return fmt::format("Broker {} of {} is {}.", node_id, name, verb == "kill" ? "dead" : "starting");
    }
    return "Type `cut REGION` or `restore REGION`, or `kill REGION BROKER` or `start REGION BROKER`.";
}

// A terminal gets a line for each flow that is redrawn above what is being typed. Anything else gets them
// anew each second.
task<> converse(event_loop& loop, demo_world& world, const shops_by_region& shops) {
    const bool on_terminal = isatty(STDOUT_FILENO) == 1;
    keyboard input;
    for (std::size_t drawn = 0;;) {
        co_await loop.sleep_for(on_terminal ? 250ms : 1s);
        while (const std::optional<std::string> line = input.next_line()) {
            const result<std::string> answer = obey(world, *line);
            print(printable(answer ? *answer : answer.error().message) + "\n");
            drawn = 0;
        }
        const std::vector<replicator::flow_status> statuses = co_await world.flows().statuses();
        std::string lines;
        for (const replicator::flow_status& flow : statuses) {
            const auto shop = shops.find(flow.source.alias);
            lines += demo_progress(flow, shop == shops.end() ? 0 : shop->second.acknowledged()) +
                     (on_terminal ? "\x1b[K\n" : "\n");
        }
        print(drawn == statuses.size() ? fmt::format("\0337\x1b[{}F{}\0338", drawn, lines) : lines);
        drawn = on_terminal ? statuses.size() : 0;
    }
}

// Each region that some flow leaves has a shop. It ends only if one cannot open.
task<result<>> run_freely(environment& env, demo_world& world, const demo_plan& plan) {
    shops_by_region shops;
    task_group selling{env.loop};
    for (const replicator::flow_settings& flow : plan.topology.flows) {
        if (const auto [shop, is_new] =
                shops.try_emplace(flow.source.alias, env, world.cluster_in(flow.source.alias));
            is_new) {
            CO_TRY(co_await shop->second.create_topic());
            selling.spawn(shop->second.run());
        }
    }
    print(demo_introduction(world.addresses(), plan.topology.flows, plan.program));
    co_await converse(env.loop, world, shops);
    co_return {};
}

task<> tell_when_over(task<result<>> story, result<>& outcome, condition& over) {
    outcome = co_await story;
    over.notify_all();
}

task<result<>> await_interruption(system_environment& system, bool is_tour) {
    co_await system.next_signal();
    print("\nStopped.\n");
    co_return is_tour ? fail(error_kind::refused, "the tour was not finished") : result<>{};
}

}  // namespace

task<result<>> run_demo(system_environment& system, demo_plan plan) {
    environment& env = system.env();
    demo_world world{system, plan};
    CO_TRY(co_await world.start());
    result<> outcome;
    condition over{env.loop};
    task_group telling{env.loop};
    telling.spawn(
        tell_when_over(plan.is_tour ? run_tour(env, world) : run_freely(env, world, plan), outcome, over));
    telling.spawn(tell_when_over(await_interruption(system, plan.is_tour), outcome, over));
    co_await over.wait();
    telling.cancel();
    co_await world.stop();
    co_return outcome;
}

}  // namespace ferry::cli
