"""The page at /, as headless Chromium shows it."""

import re
import urllib.request
from html.parser import HTMLParser

import pytest

from harness.ports import address
from harness.process import run
from harness.tools import tool
from harness.waiting import wait_for

HOSTILE = "<img src=x onerror=alert(1)>\"'</td><script>document.title='taken'</script>"


class Page(HTMLParser):
    """The document that the browser has built, and what it has complained of."""

    def __init__(self, daemon, folder):
        super().__init__()
        self.elements, self.texts = [], []
        options = ["--headless", "--no-sandbox", "--no-proxy-server", "--disable-background-networking"]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={folder}"]
        url = f"http://{address(daemon.http_port)}/"
        shown = run([tool("chromium"), *options, "--enable-logging=stderr", "--dump-dom", url])
        self.complaints = [line for line in shown.stderr.splitlines() if "CONSOLE" in line]
        self.feed(shown.stdout)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def count(self, tag, kind=""):
        return sum(name == tag and found.get("class", "").startswith(kind) for name, found in self.elements)


@pytest.mark.tools
def test_a_browser_shows_the_flow_and_keeps_names_as_text(mirror, running, tmp_path):
    group = mirror.name + HOSTILE
    mirror.source.client.commit_offsets(group, mirror.topic, {0: 1})
    assert running.stop() == 0
    mirror.write(8)
    mirror.source.client.delete_records(mirror.topic, before=5)
    running.start_and_listen()
    running.wait_for_incident("retention")
    running.wait_for_status(lambda flow: flow["groups"], "the group")
    wait_for(lambda: "<polyline" in running.get("/")[1], "a sample of the lag")

    page = Page(running, tmp_path / "browser")

    assert {"east", "west", mirror.topic, mirror.copy, group, "retention", "Operations"} <= set(page.texts)
    assert (page.count("g", "cluster"), page.count("g", "flow good")) == (2, 1)
    assert page.count("polyline", "line") >= 1
    assert page.count("script") == page.count("img") == page.count("form") == 0
    assert page.complaints == []


@pytest.mark.tools
def test_a_browser_shows_which_clusters_are_unreachable(stranded, tmp_path):
    stranded.start_and_listen()
    wait_for(lambda: stranded.get("/")[1].count(">unreachable<") == 3, "all three to be missed")

    page = Page(stranded, tmp_path / "browser")

    assert (page.count("g", "cluster bad"), page.count("g", "flow bad")) == (3, 2)
    assert page.count("polyline") == 0


def test_the_page_needs_nothing_from_elsewhere_and_may_run_nothing(stranded):
    stranded.start_and_listen()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    with direct.open(f"http://{address(stranded.http_port)}/") as reply:
        policy, page = reply.headers["Content-Security-Policy"], reply.read().decode()

    assert policy.startswith("default-src 'none'; style-src 'self';")
    links = re.findall(r'(?:href|src)="([^"]*)"', page)
    assert "status.css" in links
    assert all(stranded.get(f"/{link}")[0] != 404 for link in links)
    assert "url(" not in stranded.get("/status.css")[1]
