import re

import pytest
from helpers import ROOT, snippets

from zoo.manual import pages


def test_generated_parts_are_current():
    for page, text in pages().items():
        assert page.read_text() == text, "run `make docs`"


def test_links_lead_somewhere():
    for page, text in pages().items():
        for target in re.findall(r"\]\((?!https://)([^)#]+)", text):
            assert (page.parent / target).exists(), (page, target)


# The runtimes' and the Hub's snippets run beside their own tests.
@pytest.mark.parametrize(
    ("page", "heading", "result"),
    [
        ("README.md", "torch.hub", "clear"),
        ("README.md", "In Python", "stream"),
        ("docs/using.md", "Streams", "level"),
        ("docs/using.md", "Arrays", "radiance"),
        ("docs/using.md", "PyTorch modules", "radiance"),
        ("docs/models.md", "SVC in your own network", "lowered"),
        ("docs/own-networks.md", "In Python", "clear"),
        ("docs/architecture.md", "Adding a task", "denoise"),
    ],
)
def test_snippets(page, heading, result, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(snippets(page)[heading], names)
    assert result in names
