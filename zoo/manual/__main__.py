from ..bench.display import plot
from ..files import project_file
from .figures import measured
from .pages import pages

for path, text in pages().items():
    path.write_text(text, encoding="utf-8")
plot(measured("export/latency.json")["results"], project_file("docs/images/tradeoff.png"))
