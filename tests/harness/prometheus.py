"""A real Prometheus."""

import json
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from harness.ports import address, free_port
from harness.process import Process
from harness.rules import sped_up_groups
from harness.tools import tool
from harness.waiting import DEADLINE_SECONDS, wait_for

Json = dict[str, Any]

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Prometheus(Process):
    def __init__(self, folder: Path, config: Mapping[str, Any]) -> None:
        """It scrapes and evaluates each second, whatever `config` says."""
        folder.mkdir(parents=True, exist_ok=True)
        self.began = time.time()
        self._address = address(free_port())
        pace = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        (folder / "prometheus.yaml").write_text(json.dumps({**config, "global": pace}, default=str))
        flags = [
            f"--config.file={folder / 'prometheus.yaml'}",
            f"--storage.tsdb.path={folder / 'data'}",
            f"--web.listen-address={self._address}",
        ]
        super().__init__([tool("prometheus"), *flags], folder / "prometheus.log")

    @classmethod
    def watching(cls, folder: Path, ferries: Sequence[str], brokers: Sequence[str]) -> Self:
        """With the charts' rules, sped up."""
        jobs = [
            {"job_name": job, "static_configs": [{"targets": targets}]}
            for job, targets in (("ferry", ferries), ("ferry-broker", brokers))
        ]
        prometheus = cls(folder, {"scrape_configs": jobs, "rule_files": [folder / "rules.yaml"]})
        (folder / "rules.yaml").write_text(json.dumps({"groups": sped_up_groups()}))
        return prometheus

    def start(self) -> None:
        """Waits until every target has been scraped."""
        super().start()

        def scraped() -> bool:
            self.check_running()
            targets = self.ask("targets")["activeTargets"]
            errors = [target["lastError"] for target in targets if target["health"] != "up"]
            assert targets and not errors, errors
            return True

        wait_for(scraped, "Prometheus to scrape its targets", retrying=(OSError, AssertionError))

    def ask(self, path: str, **parameters: object) -> Any:
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with _DIRECT.open(url, timeout=DEADLINE_SECONDS) as reply:
                return json.load(reply)["data"]
        except urllib.error.HTTPError as refusal:
            raise OSError(f"{parameters}: {refusal.read().decode()}") from None

    def values(self, query: str) -> list[float]:
        return [float(series["value"][1]) for series in self.ask("query", query=query)["result"]]

    def history(self, query: str) -> list[float]:
        """Every value that it has had, a second apart."""
        found = self.ask("query_range", query=query, start=self.began, end=time.time(), step=1)
        return [float(value) for series in found["result"] for _, value in series["values"]]

    def firing(self) -> dict[str, str]:
        """Each alert's summary, by its name."""
        alerts = (alert for alert in self.ask("alerts")["alerts"] if alert["state"] == "firing")
        return {alert["labels"]["alertname"]: alert["annotations"]["summary"] for alert in alerts}

    def wait_until_firing(self, *names: str) -> dict[str, str]:
        def all_firing() -> dict[str, str]:
            firing = self.firing()
            assert firing.keys() >= set(names), firing
            return firing

        return wait_for(all_firing, f"{names} to fire", retrying=(AssertionError,))

    def wait_until_clear(self, *names: str) -> None:
        def all_clear() -> bool:
            firing = self.firing()
            assert firing.keys().isdisjoint(names), firing
            return True

        # The objective's shorter window alone takes a minute to empty.
        wait_for(all_clear, f"{names} to clear", seconds=DEADLINE_SECONDS + 60, retrying=(AssertionError,))
