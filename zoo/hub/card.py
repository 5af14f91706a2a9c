"""Model cards, generated from the registry and the measured scores."""

import json
from dataclasses import dataclass

from ..evaluate.quality import published_scores
from ..registry import Identity, Tag
from ..runtimes.graph import Grid
from ..strategies.base import Contract
from ..tables import plain, score_cell, table


@dataclass(frozen=True)
class Provenance:
    """What the publisher says about weights that are not the zoo's own."""

    licence: str = "unknown"
    data: str = "Not stated"


UNSTATED = Provenance()


def facts(tag: Tag) -> str:
    """Licence, data, training and limits, as a list."""
    trained = f"- **Training:** {tag.training}.\n" if tag.training else ""
    return f"- **Licence:** {tag.licence}.\n- **Data:** {tag.data}.\n{trained}- **Limits:** {tag.limits}"


def contract(terms: Contract) -> str:
    """A core's tensors, and the host's steps around it."""
    rows = []
    for side, port in (("In", terms.input), ("Out", terms.output)):
        grid = Grid.spanning(port.range)
        rows.append(
            [
                side,
                f"`{port.name}`",
                port.shape,
                port.channels,
                f"(q − {grid.zero}) · {grid.scale:.9f}",
            ]
        )
    steps = (*terms.before, "Run the core.", *terms.after)
    listed = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    return f"{table(['', 'Name', 'Shape', 'Channels', 'As uint8 `q`'], rows)}\n\n{listed}"


def card(identity: Identity, tag: Tag | None, address: str, provenance: Provenance) -> str:
    """`tag` is the registry's entry if these are its weights, and then gives every fact."""
    entry, task = identity.architecture, identity.task
    if tag:
        scores = published_scores()[tag.name]
        measured = table(
            ["Data", f"{task.metric_label} / SSIM"],
            [[name, score_cell(scores[name], task.scoring.shown)] for name in task.scoring.main],
        )
        about = f"{facts(tag)}\n\n## Scores\n\n{measured}"
    else:
        about = f"- **Licence:** {plain(provenance.licence)}\n- **Data:** {plain(provenance.data)}\n\n## Scores\n\nNot measured; use `zoo eval`."
    cores = ""
    if identity.options.has_edge_core:
        cores = (
            "\n## Cores\n\n`core.onnx`, and `core.int8.onnx` with 8 bits throughout, are the part that an "
            f"accelerator runs.\n\n{contract(identity.strategy.contract)}\n"
        )
    return f"""---
license: {json.dumps("mit" if tag else provenance.licence.lower())}
library_name: clearshot-zoo
pipeline_tag: image-to-image
tags: [{task.name}, onnx]
---

# {entry.name}

{entry.summary}, from Clearshot Zoo. The task follows {task.paper}.

{about}

## Use

```python
import zoo

restore = zoo.load("{address}")
result = {task.call}
net = zoo.create("{address}")  # the torch module
```

`model.onnx` needs nothing of the zoo: {task.interface}. Any size works.
{cores}"""
