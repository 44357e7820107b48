"""Asks Prometheus what Grafana would ask for a chart's dashboard."""

import json
import math
import re

from harness.paths import ROOT
from harness.prometheus import Prometheus


class Dashboard:
    """With `All` chosen in each variable."""

    def __init__(self, chart: str, prometheus: Prometheus) -> None:
        self._prometheus = prometheus
        model = json.loads((ROOT / "charts" / chart / "files" / "dashboard.json").read_text())
        self._panels = {panel["title"]: panel for panel in model["panels"] if panel["type"] != "row"}
        self._variables = {"__rate_interval": "10s", "__range": "1h"}
        for variable in model["templating"]["list"]:
            if variable["type"] == "query":
                self._variables[variable["name"]] = "|".join(self._choices(variable["query"]))

    def queries_without_data(self) -> list[str]:
        """Those that have not given a number at any time."""
        return [
            f"{title}: {target['expr']}"
            for title, panel in self._panels.items()
            for target in panel["targets"]
            if not any(map(math.isfinite, self._prometheus.history(self._filled(target["expr"]))))
        ]

    def shows(self, title: str) -> list[float | str]:
        """A panel's present values, or the texts that it maps them to."""
        panel = self._panels[title]
        mappings = panel["fieldConfig"]["defaults"].get("mappings", [])
        texts = {float(key): to["text"] for each in mappings for key, to in each["options"].items()}
        queries = (self._filled(target["expr"]) for target in panel["targets"])
        return [texts.get(value, value) for query in queries for value in self._prometheus.values(query)]

    def _choices(self, query: str) -> list[str]:
        parts = re.fullmatch(r"label_values\((.+), (\w+)\)", self._filled(query))
        assert parts, query
        choices: list[str] = self._prometheus.ask(f"label/{parts[2]}/values", **{"match[]": parts[1]})
        assert choices, f"{query} gives no choices"
        return choices

    def _filled(self, query: str) -> str:
        return re.sub(r"\$(\w+)", lambda name: self._variables[name[1]], query)
