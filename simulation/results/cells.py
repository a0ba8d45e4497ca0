"""A learner's row of the summary in round figures, alike in a terminal, a report and the dashboard."""

import math
from typing import Any

from vowelstream.simulation.results.summary import STAGES

Row = dict[Any, Any]


def right_count(row: Row) -> str:
    return f"{round(row['right_count'] * row['infants'])} of {row['infants']}"


def pairwise_f(row: Row) -> str:
    return with_interval("{:.3f}", row["pairwise_f"], row["pairwise_f_low"], row["pairwise_f_high"])


def converged_at(row: Row) -> str:
    median = row["median_converged_at"]
    return f"over {row['tokens']:,}" if math.isnan(median) else f"{median:,.0f}"


def failed_stages(row: Row) -> list[str]:
    return [f"{stage} in {row[column]}" for column, stage in STAGES.items() if row[column]]


def with_interval(form: str, value: float, low: float, high: float) -> str:
    interval = "" if math.isnan(low) else f" ({form.format(low)} to {form.format(high)})"
    return form.format(value) + interval
