"""Reading metrics, with Prometheus's own parser as the oracle."""

import http.client
import math

import pytest

parser = pytest.importorskip("prometheus_client.parser")


class Page:
    """Checks the rules that every page must keep."""

    def __init__(self, text):
        assert text.endswith("\n")
        self.families = {
            family.name: family for family in parser.text_string_to_metric_families(text)
        }
        self.samples = [sample for family in self.families.values() for sample in family.samples]
        series = {(sample.name, *sorted(sample.labels.items())) for sample in self.samples}
        assert len(series) == len(self.samples)
        for family in self.families.values():
            assert family.name.startswith("framelane_")
            assert family.documentation
            assert family.type in ("counter", "gauge", "histogram")
            if family.type == "histogram":
                for step in {sample.labels["step"] for sample in family.samples}:
                    self.check_histogram(family.name.removeprefix("framelane_"), step)

    def check_histogram(self, name, step):
        found = self.find(f"{name}_bucket", step=step)
        bounds, counts = [float(one.labels["le"]) for one in found], [one.value for one in found]
        assert bounds == sorted(bounds)
        assert counts == sorted(counts)
        assert (bounds[-1], counts[-1]) == (math.inf, self.value(f"{name}_count", step=step))

    def find(self, name, **labels):
        return [
            sample
            for sample in self.samples
            if sample.name == f"framelane_{name}" and labels.items() <= sample.labels.items()
        ]

    def value(self, name, **labels):
        (sample,) = self.find(name, **labels)
        return sample.value


def request(port, path="/metrics", method="GET"):
    """The response and its body, through no proxy."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response, response.read().decode()
    finally:
        connection.close()


def scrape(port):
    response, body = request(port)
    assert response.status == 200
    assert response.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    return Page(body)
