#include "replicator/service/page/status_page.hpp"

namespace ferry::replicator {

std::string_view status_style_sheet() {
    return R"(:root {
  color-scheme: light dark;
  --page: #f3f5f8; --card: #fff; --ink: #1b2430; --faint: #5f6b7a; --rule: #e1e6ec; --accent: #1f63c6;
  --good: #14753f; --good-wash: #e2f5e9; --warn: #8f5a00; --warn-wash: #fdf1d7;
  --bad: #bb2b25; --bad-wash: #fde8e6; --idle: #53607a; --idle-wash: #e9edf4;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #10151c; --card: #19212b; --ink: #e4e9f0; --faint: #97a3b3; --rule: #2b3643; --accent: #6aa8ff;
    --good: #5fd394; --good-wash: #153524; --warn: #f0bb58; --warn-wash: #3a2d12;
    --bad: #ff8b84; --bad-wash: #421e1c; --idle: #aab6cb; --idle-wash: #273142;
  }
}
.good { --tone: var(--good); --wash: var(--good-wash); }
.warn { --tone: var(--warn); --wash: var(--warn-wash); }
.bad { --tone: var(--bad); --wash: var(--bad-wash); }
.idle { --tone: var(--idle); --wash: var(--idle-wash); }

body { max-width: 1100px; margin: 0 auto; padding: 0 20px 20px; background: var(--page); color: var(--ink);
       font: 14px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
header { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 16px; padding: 16px 4px 12px; }
header span, small, dt, th, .none { color: var(--faint); font-weight: 400; }
nav { margin-left: auto; }
a { margin-left: 10px; color: var(--accent); text-decoration: none; }
h1 { margin: 0; font-size: 24px; letter-spacing: -0.02em; }
h2 { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 12px; margin: 0 0 12px; font-size: 18px; }
h2 small { margin-left: auto; font-size: 13px; }
h3 { margin: 16px 0 2px; font-size: 14px; }
section { margin-bottom: 14px; padding: 16px 22px; background: var(--card); border: 1px solid var(--rule);
          border-radius: 10px; overflow-wrap: break-word; }

.pill { padding: 2px 10px; border-radius: 99px; background: var(--wash); color: var(--tone); font-size: 12px;
        font-weight: 600; white-space: nowrap; }
.banner { margin: 0 0 12px; padding: 8px 12px; border-left: 3px solid var(--tone); border-radius: 4px;
          background: var(--wash); }
.none { margin: 0; }
.now { display: flex; flex-wrap: wrap; align-items: center; gap: 12px 20px; }
.figures { display: grid; flex: 1 1 300px; grid-template-columns: 1fr 1fr; gap: 10px; margin: 0; }
.figures div { padding: 8px 14px; border-radius: 8px; background: var(--wash, var(--page)); }
.figures dt { font-size: 12px; }
.figures dd { margin: 0; color: var(--tone, var(--ink)); font-size: 22px; font-weight: 600; }

.rows { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 4px 20px 4px 0; text-align: left; vertical-align: baseline; white-space: nowrap; }
th { font-size: 12px; }
td { border-top: 1px solid var(--rule); }
td.words:last-child { width: 30%; white-space: normal; }
.number { text-align: right; }

.chart { flex: 2 1 420px; min-width: 0; }
.chart text { fill: var(--faint); font-size: 11px; }
.chart .end { text-anchor: end; }
.chart .grid { stroke: var(--rule); }
.chart .area { fill: var(--accent); opacity: 0.12; }
.chart .line { fill: none; stroke: var(--accent); stroke-width: 2; stroke-linejoin: round; }

.topology { display: block; overflow: visible; }
.topology text { fill: var(--tone, var(--ink)); font-size: 13px; text-anchor: middle; }
.topology .alias { font-size: 15px; font-weight: 600; }
.topology .note { font-size: 11px; }
.cluster circle { fill: var(--wash, var(--page)); stroke: var(--tone, var(--accent)); stroke-width: 2; }
.flow .route { fill: none; stroke: var(--tone); stroke-width: 2.5; }
.flow.bad .route, .flow.idle .route { stroke-dasharray: 7 6; }
.flow .head { fill: var(--tone); }
.flow rect { fill: var(--wash); stroke: var(--card); stroke-width: 3; }
)";
}

}  // namespace ferry::replicator
