"""Renders the charts, and reads manifests as a kubelet would."""

import base64
import json
import os
import re
import ssl
import urllib.error
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from harness.container import Container
from harness.paths import ROOT
from harness.ports import address, free_port
from harness.process import run
from harness.tools import tool
from harness.waiting import DEADLINE_SECONDS, wait_for

Json = dict[str, Any]

CHARTS = ROOT / "charts"
EXAMPLE_VALUES: Json = yaml.safe_load((CHARTS / "ferry/examples/values.yaml").read_text())


class Manifests:
    def __init__(self, text: str) -> None:
        self.text = text
        self.objects: list[Json] = [each for each in yaml.safe_load_all(text) if each]

    def all(self, kind: str) -> list[Json]:
        return [each for each in self.objects if each["kind"] == kind]

    def one(self, kind: str) -> Json:
        (found,) = self.all(kind)
        return found

    def files(self, kind: str, name: str) -> dict[str, str]:
        """What a ConfigMap or a Secret holds."""
        (data,) = (each["data"] for each in self.all(kind) if each["metadata"]["name"] == name)
        return {
            key: base64.b64decode(value).decode() if kind == "Secret" else value
            for key, value in data.items()
        }

    def add_secret(self, name: str, files: Mapping[str, str]) -> None:
        data = {key: base64.b64encode(value.encode()).decode() for key, value in files.items()}
        self.objects.append({"kind": "Secret", "metadata": {"name": name}, "data": data})


def render(chart: str, values: Json, release: str = "dr") -> Manifests:
    command: list[str | Path] = [tool("helm"), "template", release, CHARTS / chart]
    options = ["--namespace=kafka", "--values=-"]
    done = run([*command, *options], stdin=json.dumps(values), environment={"KUBECONFIG": os.devnull})
    return Manifests(done.stdout)


class Pod(Container):
    """Ferry's container in the one workload of the manifests."""

    def __init__(
        self, folder: Path, manifests: Manifests, addresses: Mapping[str, str], ordinal: int = 0
    ) -> None:
        (workload,) = manifests.all("Deployment") + manifests.all("StatefulSet")
        pod = workload["spec"]["template"]["spec"]
        containers = pod["containers"] + pod.get("initContainers", [])
        (self.spec,) = (each for each in containers if each["image"].startswith("ferry:"))

        self.ports: dict[str, str] = {}
        places = {}
        for port in self.spec["ports"]:
            listen = f"0.0.0.0:{port['containerPort']}"
            self.ports[port["name"]] = places[listen] = addresses.get(listen) or address(free_port())
        fields = {"metadata.name": f"{workload['metadata']['name']}-{ordinal}"}
        variables = {
            each["name"]: each["value"]
            if "value" in each
            else fields[each["valueFrom"]["fieldRef"]["fieldPath"]]
            for each in self.spec.get("env") or []
        }
        arguments = [
            re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], each) for each in self.spec["args"]
        ]
        files = self._files(manifests, pod)
        super().__init__(folder, arguments, files, {**addresses, **places}, variables)

    def _files(self, manifests: Manifests, pod: Json) -> dict[str, str]:
        mounts = {mount["name"]: mount["mountPath"] for mount in self.spec["volumeMounts"]}
        files: dict[str, str] = {}
        for volume in pod["volumes"]:
            held = {}
            if "configMap" in volume:
                held = manifests.files("ConfigMap", volume["configMap"]["name"])
            elif "secret" in volume:
                held = manifests.files("Secret", volume["secret"]["secretName"])
            files |= {f"{mounts[volume['name']]}/{name}": text for name, text in held.items()}
        return files

    def start(self) -> None:
        """Waits until every probe passes."""
        super().start()
        wait_for(lambda: set(self.probes().values()) == {200}, "the probes to pass", retrying=(OSError,))

    def probes(self) -> dict[str, int]:
        """The HTTP status that each gets."""
        return {
            key: self.get(**probe["httpGet"]) for key, probe in self.spec.items() if key.endswith("Probe")
        }

    def get(self, path: str, port: str, scheme: str = "HTTP") -> int:
        """Like a kubelet, it has no credentials and checks no certificate."""
        self.check_running()
        trusting = ssl.create_default_context()
        trusting.check_hostname = False
        trusting.verify_mode = ssl.CERT_NONE
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trusting)
        url = f"{scheme.lower()}://{self.ports[port]}{path}"
        try:
            with urllib.request.build_opener(*handlers).open(url, timeout=DEADLINE_SECONDS) as reply:
                return int(reply.status)
        except urllib.error.HTTPError as refusal:
            return refusal.code
