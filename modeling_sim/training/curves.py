"""The plot that a training run leaves."""

import io
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter


def plot_curves(summary: dict[str, Any]) -> bytes:
    history = summary["history"]
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels = {
        "Loss per turn": ("train_loss", "validation_loss"),
        f"Validation accuracy{' (synthetic)' * summary['synthetic']}": ("joint_goal", "turn_request"),
    }
    for axes, (title, names) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for name in names:
            axes.plot(
                [row["epoch"] for row in history], [row[name] for row in history], ".-", label=name.replace("_", " ")
            )
        axes.axvline(summary["best_epoch"], color="grey", linestyle=":", label="kept")
        axes.set(title=title, xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
