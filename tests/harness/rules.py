"""The alert rules that the charts ship."""

import re
from typing import Any

import yaml

from harness.paths import ROOT

RULE_FILES = sorted(ROOT.glob("charts/*/files/alerts.yaml"))
SPEED_UP = 30

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def rule_groups() -> list[dict[str, Any]]:
    return [group for file in RULE_FILES for group in yaml.safe_load(file.read_text())["groups"]]


def alert_rules() -> list[dict[str, Any]]:
    return [rule for group in rule_groups() for rule in group["rules"] if "alert" in rule]


def sped_up_groups() -> list[dict[str, Any]]:
    """Each duration, and each whole number of 60 or more, is divided by SPEED_UP."""

    def shorter(found: re.Match[str]) -> str:
        number, unit = int(found[1]), found[2]
        if unit:
            return f"{number * _SECONDS[unit] * 1000 // SPEED_UP}ms"
        return str(number / SPEED_UP if number >= 60 else number)

    groups = rule_groups()
    for group in groups:
        for rule in group["rules"]:
            for key in rule.keys() & {"expr", "for"}:
                rule[key] = re.sub(r"(?<![\w.])(\d+)([smhd]?)(?![\w.])", shorter, rule[key])
    return groups
