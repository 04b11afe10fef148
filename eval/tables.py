"""The scores as the official script prints them."""

from collections.abc import Mapping

from tabulate import tabulate

from roadmark.eval.scores import Counts, Evaluation


def official_text(evaluation: Evaluation) -> str:
    """The official tables and its four closing lines. Whatever is added stands before those."""
    blocks = [
        f"Evaluating road marking detection performance on {len(evaluation.images)} files",
        _table("Class-wise", "Class", evaluation.by_class),
    ]
    if evaluation.by_scenario:
        blocks.append(_table("Scenario-wise", "Category", evaluation.by_scenario))
    if (present := len(evaluation.present_classes)) < len(evaluation.classes):
        blocks.append(
            f"Macro F1 over the {present} of {len(evaluation.classes)} classes present in the truth: "
            f"{round(evaluation.macro_f1_present, 4)}"
        )
    if coco := evaluation.coco:
        rows = [
            [kind.capitalize(), *(f"{x:.4f}" if x >= 0 else "-" for x in s.overall.values())]
            for kind, s in coco.items()
        ]
        blocks.append("COCO's scores\n" + tabulate(rows, ["", *coco["box"].overall], disable_numparse=True))
    closing = {
        "Overall Precision": evaluation.overall.precision,
        "Overall Recall": evaluation.overall.recall,
        "Overall F1-Score": evaluation.overall.f1,
        "Macro F1-Score": evaluation.macro_f1,
    }
    blocks.append("\n".join(f"{title:<17} : {round(value, 4)}" for title, value in closing.items()))
    return "\n\n".join(blocks)


def _table(title: str, column: str, counts: Mapping[str, Counts]) -> str:
    rows = [[name, *(round(value, 4) for value in (c.precision, c.recall, c.f1))] for name, c in counts.items()]
    table = tabulate(rows, [column, "Precision", "Recall", "F1_Score"], tablefmt="grid", disable_numparse=[0])
    return f"{title} road marking detection results\n{table}"
