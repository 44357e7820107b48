#include "replicator/service/page/pictures.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "base/text/quantities.hpp"
#include "replicator/service/status_digest.hpp"

namespace ferry::replicator {
namespace {

// As a complex number, so that turning and scaling are multiplications.
using spot = std::complex<double>;

constexpr double picture_width = 1000;
constexpr double cluster_radius = 50;
constexpr double arrow_length = 13;
constexpr double bend_step = 70;
constexpr std::size_t drawn_alias_max = 11;

struct drawn_cluster {
    std::string alias;
    bool is_unreachable = false;
    spot centre;
};

std::vector<drawn_cluster> clusters_of(const v1::GetStatusResponse& status) {
    std::vector<drawn_cluster> clusters;
    for (const v1::FlowStatus& flow : status.flows()) {
        for (const v1::ClusterStatus* side : {&flow.source(), &flow.target()}) {
            if (std::ranges::count(clusters, side->alias(), &drawn_cluster::alias) == 0) {
                clusters.push_back({side->alias()});
            }
            std::ranges::find(clusters, side->alias(), &drawn_cluster::alias)->is_unreachable |=
                side->has_problem();
        }
    }
    return clusters;
}

// On an ellipse, clockwise from the left.
void place_clusters(std::vector<drawn_cluster>& clusters, double height) {
    for (std::size_t i = 0; i < clusters.size(); ++i) {
        const double turn = static_cast<double>(i) / static_cast<double>(clusters.size());
        const spot direction = -std::polar(1.0, 2 * std::numbers::pi * turn);
        clusters[i].centre = {picture_width * (0.5 + 0.3 * direction.real()),
                              height / 2 + (height / 2 - cluster_radius - 8) * direction.imag()};
    }
}

markup draw_cluster(const drawn_cluster& cluster) {
    const std::string shown = cluster.alias.size() > drawn_alias_max
                                  ? cluster.alias.substr(0, drawn_alias_max - 1) + "…"
                                  : cluster.alias;
    return html(
        R"svg(<g class="cluster {}" transform="translate({:.0f} {:.0f})"><title>{}</title><circle r="{}"/>)svg"
        R"(<text class="alias" y="5">{}</text><text class="note" y="22">{}</text></g>)",
        cluster.is_unreachable ? "bad" : "", cluster.centre.real(), cluster.centre.imag(), cluster.alias,
        cluster_radius, shown, cluster.is_unreachable ? "unreachable" : "");
}

spot unit(spot vector) {
    return std::abs(vector) > 0 ? vector / std::abs(vector) : spot{1};
}

markup coordinates(spot place) {
    return html("{:.1f} {:.1f}", place.real(), place.imag());
}

// It bows to its own left, so that opposite flows part.
markup draw_flow(const v1::FlowStatus& flow, spot from, spot to, double bend) {
    constexpr spot leftward{0, -1};
    const spot pull = (from + to) / 2.0 + unit(to - from) * leftward * bend;
    const spot start = from + unit(pull - from) * (cluster_radius + 6);
    const spot backward = unit(pull - to);
    const spot tip = to + backward * (cluster_radius + 6);
    const spot neck = tip + backward * arrow_length;
    const spot wing = backward * leftward * (arrow_length / 2);
    const std::string lag = flow.has_lag_seconds() ? ", " + span_text(flow.lag_seconds()) + " behind" : "";
    const std::string label = flow.state() + lag;
    const double label_width = 7.4 * static_cast<double>(label.size()) + 20;
    return html(
        R"(<g class="flow {}"><title>{}</title><path class="route" d="M{} Q{} {}"/><path class="head" d="M{} L{} L{}Z"/>)"
        R"svg(<g transform="translate({})"><rect x="{:.0f}" y="-13" width="{:.0f}" height="26" rx="13"/>)svg"
        R"(<text y="4.5">{}</text></g></g>)",
        tone_of(flow.state()), flow.name(), coordinates(start), coordinates(pull), coordinates(neck),
        coordinates(tip), coordinates(neck + wing), coordinates(neck - wing),
        coordinates((start + neck + 2.0 * pull) / 4.0), -label_width / 2, label_width, label);
}

// 1, 2 or 5 times a power of ten, and at least a second.
double chart_top_for(const std::deque<lag_sample>& samples) {
    double highest = 1;
    for (const lag_sample& sample : samples) {
        highest = std::max(highest, sample.seconds.value_or(0));
    }
    const double power = std::pow(10, std::floor(std::log10(highest)));
    const double leading = highest / power;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

}  // namespace

std::string_view tone_of(std::string_view state) {
    const auto is_one_of = [state](std::initializer_list<std::string_view> names) {
        return std::ranges::count(names, state) > 0;
    };
    if (is_one_of({"running", "standby", "synced", "succeeded"})) {
        return "good";
    }
    if (is_one_of({"degraded", "waiting", "rolling_back"})) {
        return "warn";
    }
    return is_one_of({"stalled", "blocked", "failed"}) ? "bad" : "idle";
}

markup topology_picture(const v1::GetStatusResponse& status) {
    std::vector<drawn_cluster> clusters = clusters_of(status);
    const double height = clusters.size() <= 2 ? 140 : 170 + 45 * static_cast<double>(clusters.size());
    place_clusters(clusters, height);
    const auto centre_of = [&](const v1::ClusterStatus& side) {
        return std::ranges::find(clusters, side.alias(), &drawn_cluster::alias)->centre;
    };

    markup parts;
    std::map<std::pair<std::string, std::string>, int> drawn_between;
    for (const v1::FlowStatus& flow : status.flows()) {
        const bool has_opposite = std::ranges::any_of(status.flows(), [&](const v1::FlowStatus& other) {
            return other.source().alias() == flow.target().alias() &&
                   other.target().alias() == flow.source().alias();
        });
        const int steps = drawn_between[{flow.source().alias(), flow.target().alias()}]++;
        parts += draw_flow(flow, centre_of(flow.source()), centre_of(flow.target()),
                           bend_step * (steps + (has_opposite ? 0.6 : 0)));
    }
    for (const drawn_cluster& cluster : clusters) {
        parts += draw_cluster(cluster);
    }
    return html(
        R"(<svg class="topology" viewBox="0 0 {} {}" role="img" aria-label="Clusters and flows">{}</svg>)",
        picture_width, height, parts);
}

markup lag_chart(const std::deque<lag_sample>& samples) {
    constexpr double left = 50;
    constexpr double right = 630;
    constexpr double top = 12;
    constexpr double bottom = 122;
    const double top_seconds = chart_top_for(samples);
    const duration known = samples.empty() ? duration{} : samples.back().when - samples.front().when;
    const duration window = std::max<duration>(std::chrono::ceil<std::chrono::minutes>(known), 1min);

    markup parts;
    for (const double share : {0.0, 0.5, 1.0}) {
        const double y = std::lerp(bottom, top, share);
        parts += html(R"(<path class="grid" d="M{0} {2}H{1}"/><text class="end" x="{3}" y="{4}">{5}</text>)",
                      left, right, y, left - 8, y + 4, span_text(top_seconds * share));
    }
    const auto x_of = [&](const lag_sample& sample) {
        return std::lerp(right, left, to_seconds(samples.back().when - sample.when) / to_seconds(window));
    };
    const auto is_known = [](const lag_sample& sample) { return sample.seconds.has_value(); };
    for (auto next = samples.begin();
         (next = std::find_if(next, samples.end(), is_known)) != samples.end();) {
        const double first_x = x_of(*next);
        markup points;
        for (; next != samples.end() && is_known(*next); ++next) {
            points +=
                html("{} ", coordinates({x_of(*next), std::lerp(bottom, top, *next->seconds / top_seconds)}));
        }
        parts += html(R"(<path class="area" d="M{0}V{1}H{2:.1f}Z"/><polyline class="line" points="{0}"/>)",
                      points, bottom, first_x);
    }
    return html(R"(<svg class="chart" viewBox="0 0 640 144" role="img" aria-label="Lag over time">{})"
                R"(<text x="{}" y="140">{} ago</text><text class="end" x="{}" y="140">now</text></svg>)",
                parts, left, duration_text(window), right);
}

}  // namespace ferry::replicator
